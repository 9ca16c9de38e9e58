/*
 * A function and what a compiler makes of it: foo, foo.cold, foo.isra.0 and the like. tprof counts
 * them together when they have one source path, so every member of a family gets the same.
 */
#pragma once

#include "formats/syms/builder.h"

/* Sets the owner of cold parts, and evens out the paths that the symbol table gave. */
void families_link(struct syms_builder *builder);

/* The paths before the debug information is read, of rows that are in order of address. */
struct family_paths {
    u32_vector of_rows;
    u64_vector starts;
};

void families_remember(const struct syms_builder *builder, struct family_paths *before);
/* Passes a path that one member has been given since on to the others. Frees `before`. */
void families_share_paths(struct syms_builder *builder, struct family_paths *before);
/*
 * Adds the start of every part of the functions that hold one of the sorted `addresses`, and sorts
 * them again.
 */
void families_add_parts(const struct syms_builder *builder, u64_vector *addresses);
