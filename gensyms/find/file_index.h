/*
 * The files under the folders of -S, by build id and by name. Each is opened once, for its headers.
 * A zeroed index is empty, and a built one may be used from many threads.
 */
#pragma once

#include "common/base/map.h"
#include "common/base/vector.h"
#include "common/module/identity.h"

struct indexed_file {
    const char *path;
    bool needs_content; /* a program or library with no build id */
    uint64_t build_key; /* a hash of the build id, or 0 */
    uint64_t layout_key;
    uint32_t next_by_build, next_by_name;
};

struct file_index {
    VECTOR(struct indexed_file) files;
    struct map by_build, by_name;
    struct arena arena;
};

/* A folder that cannot be listed is a warning. Links to folders are followed only at the top. */
void file_index_build(struct file_index *index, const string_vector *folders);
void file_index_free(struct file_index *index);

/* These append paths, which the index owns. They are candidates, still to be verified. */
void file_index_by_build_id(const struct file_index *index, struct bytes id, string_vector *paths);
/* A suffix of compression is ignored, and - equals _, as in the names of kernel modules. */
void file_index_by_name(const struct file_index *index, const char *name, string_vector *paths);
/* Files with no build id that are laid out like `module`, or may be its debug file. */
void file_index_by_layout(const struct file_index *index, const struct module_info *module,
                          string_vector *paths);
