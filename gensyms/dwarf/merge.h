/* Moves what one unit gave into the module's layer. */
#pragma once

#include "common/base/map.h"
#include "gensyms/dwarf/functions.h"
#include "gensyms/dwarf/result.h"

/* Set the first two fields, which are borrowed, and zero the rest. */
struct debug_merger {
    struct syms_builder *builder;
    const struct debug_functions *functions;
    struct map checksummed;
    struct map folded; /* the names of functions that share their code */
    u32_vector strings;
    struct map symbols; /* of local functions, by name, path and line */
    struct map renames; /* of the unit at hand, by name and path */
};

/*
 * Call this for every unit before merging any. A static function from a header then has the same
 * name in a unit that only inlines it as in one that has its symbol.
 */
void debug_merge_symbols(struct debug_merger *merger, const struct debug_result *result);
/* Adds the bias, and gives each function that starts in the unit's rows its source file. */
void debug_merge_unit(struct debug_merger *merger, const struct debug_result *result);
void debug_merger_free(struct debug_merger *merger);
