/*
 * The names and source paths that one unit's rows need, each worked out once. The answers are
 * numbers in the unit's result.
 */
#pragma once

#include "common/base/map.h"
#include "gensyms/dwarf/functions.h"
#include "gensyms/dwarf/lines.h"
#include "gensyms/dwarf/result.h"
#include "gensyms/dwarf/tree.h"

struct debug_description {
    uint32_t name, path, line;
};

/* Set the first five fields, which are borrowed, and zero the rest. */
struct debug_names {
    struct debug_unit *unit;
    const struct debug_tree *tree;
    const struct debug_file_table *files;
    const struct debug_functions *functions;
    struct debug_result *out;

    VECTOR(struct debug_description) descriptions;
    struct map by_entry, by_description, paths, copies;
    struct buffer text;
    size_t broken_links; /* functions whose entry could not be read */
};

void debug_names_free(struct debug_names *names);

/* The path of a unit's file, or 0. Its checksum goes into the result. */
uint32_t debug_names_path(struct debug_names *names, struct debug_unit *unit, uint64_t file);
/* An index into `descriptions`, the same for functions of the same name and place. */
uint32_t debug_names_describe(struct debug_names *names, struct debug_ref function);
