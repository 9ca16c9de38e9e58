/* Source text for a path in the debug information, and whether it is what was compiled. */
#pragma once

#include "postproc/profile/profile.h"
#include "postproc/render/settings.h"

#define SOURCE_FILE_SIZE_MAX (64u << 20)

enum source_state {
    SOURCE_MISSING,
    SOURCE_DIFFERS,    /* its checksum, or gensyms, says that it has changed */
    SOURCE_NEWER,      /* it was modified after the module was built */
    SOURCE_UNVERIFIED, /* nothing speaks against it */
    SOURCE_VERIFIED,   /* its checksum matches, or the snapshot has it */
};

struct source_file {
    enum source_state state;
    const char *origin;  /* the file that was read; NULL for the snapshot's text */
    string_vector lines; /* line n is items[n - 1], without its end or a byte order mark */
};

/* Reads each file once, and owns all that it returns. It borrows the first two. */
struct source_files {
    const struct profile *profile;
    const struct view_settings *settings;
    struct map known;
    VECTOR(struct source_file *) all;
    struct arena arena;
};

void source_files_free(struct source_files *files);
#define AUTO_SOURCE_FILES CLEANUP(source_files_free)

/*
 * `path` is one of the profile's strings. The best text is taken from the module's snapshot,
 * --source-map, -M and the path itself; the earliest of those wins among equals.
 */
const struct source_file *source_files_get(struct source_files *files, uint32_t module,
                                           const char *path) NEVER_NULL;

static inline bool source_file_changed(const struct source_file *file)
{
    return file->state == SOURCE_DIFFERS || file->state == SOURCE_NEWER;
}
