/* A builder's functions by address, as the debug information counts addresses. */
#pragma once

#include "formats/syms/builder.h"
#include "gensyms/dwarf/span.h"

/* It borrows the builder, whose functions must keep their places. */
struct debug_functions {
    const struct syms_builder *builder;
    uint64_t bias;
    span_vector spans; /* flat; a rank is an index into the builder's functions */
};

void debug_functions_index(const struct syms_builder *builder, uint64_t bias,
                           struct debug_functions *functions);
/* The name of the function that starts at `address`, or NULL. */
const char *debug_functions_name_at(const struct debug_functions *functions, uint64_t address);
/*
 * Sets `touched` to the flat set of the functions that hold one of the builder's `addresses`, each
 * with all its parts, and a window around an address that is in none.
 */
void debug_functions_touched(const struct debug_functions *functions, const uint64_t *addresses,
                             size_t count, span_vector *touched);
