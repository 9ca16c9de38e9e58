/* What is left of a function's name when the code around it is edited or moved. */
#pragma once

#include "common/base/string_pool.h"

struct stable_name {
    const char *name;  /* without lines, serial numbers, folders and the tier of a compiler */
    const char *path;  /* the source file that the name held, or NULL */
    uint64_t position; /* the numbers that were taken out, the first in the highest bits; or 0 */
};

/* The pool holds the strings. Runtimes' conventions apply only to `generated` code. */
struct stable_name stable_name_of(const char *name, bool generated, struct string_pool *pool);
