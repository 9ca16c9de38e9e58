/*
 * Lines, inlines and source text from DWARF 2 to 5, flattened into a snapshot layer.
 *
 * Everything in a request is borrowed for the length of the call. Calls on different builders may
 * run at once. The prefix is debug_info_, because dwarf_ belongs to libdw.
 */
#pragma once

#include "formats/syms/builder.h"
#include "gensyms/read/elf_object.h"

enum debug_companion_kind {
    DEBUG_COMPANION_ALT,    /* the file that dwz shares between several */
    DEBUG_COMPANION_DWO,    /* a unit's .dwo, or the module's .dwp */
    DEBUG_COMPANION_SOURCE, /* a source file */
};

/* A file that the debug information refers to. */
struct debug_companion {
    enum debug_companion_kind kind;
    const char *path;      /* as recorded on the machine that built it; may be relative */
    struct bytes build_id; /* of an alt file; otherwise empty */
};

/*
 * `list` appends the paths on this machine where the file may be, best first, held by `arena`. They
 * need not exist: the reader opens only regular files, and verifies the id of each. For alt and
 * .dwo files it also looks beside the file that refers to them. One request makes one call at a
 * time, from any thread. With a null `list`, the recorded path is tried.
 */
struct debug_finder {
    void (*list)(void *context, const struct debug_companion *wanted, struct arena *arena,
                 string_vector *paths);
    void *context;
};

struct debug_request {
    const struct elf_object *elf; /* mapped; its companions are sought beside it */
    struct placement placement;   /* a section that it leaves out counts as discarded */
    /* Everything, or else only the builder's functions that hold one of the addresses. */
    bool full;
    const uint64_t *addresses; /* the builder's, in any order */
    size_t address_count;
    bool add_functions; /* also add a function row for each subprogram that has none */
    struct debug_finder finder;
    unsigned workers; /* threads to use; 0 for one a core */
};

/* Whether the file has DWARF of its own, compressed or not. */
bool debug_info_present(const struct elf_object *elf);

/*
 * Call this once the builder has its functions. Adds lines, scopes, checksums and coverage (with
 * header.covers_all for a full request), and sets the path of the functions that it covers.
 *
 * Damage to a unit and a missing alt or .dwo file become warnings in the builder, and the rest is
 * read. An error means that nothing could be: it is the header's lines_problem, and the builder is
 * still good. The caller sets header.lines_from and header.built.
 */
struct error *debug_info_read(const struct debug_request *request, struct syms_builder *builder)
    MUST_CHECK;

/*
 * For --source: adds the text of the files that the builder's lines and scopes name. A file is
 * flagged as changed when its checksum differs or, lacking one, when it is newer than header.built.
 * Only regular text files are copied; those that are refused become a warning.
 */
void debug_info_add_sources(const struct debug_finder *finder, struct syms_builder *builder);
