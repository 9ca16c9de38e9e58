/* What reading one unit gives. A zeroed result is empty. */
#pragma once

#include "formats/syms/builder.h"

/* A C++ function with no linkage name. The strings are numbers in the result's rows. */
struct debug_local {
    uint32_t name, path, line;
    uint32_t symbol; /* of its out-of-line copy in this unit, which its scopes then have; or 0 */
};

struct debug_result {
    struct syms_builder rows; /* at the file's addresses, with the lines in order */
    VECTOR(struct debug_local) locals;
};

static inline void debug_result_free(struct debug_result *result)
{
    syms_builder_free(&result->rows);
    vector_free(&result->locals);
    free(result);
}
