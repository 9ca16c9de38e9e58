/* Joins one unit's line table and inline tree into rows that have one answer each. */
#pragma once

#include "gensyms/dwarf/functions.h"
#include "gensyms/dwarf/result.h"
#include "gensyms/dwarf/unit.h"

/*
 * Fills the empty result `out` for the flat set `wanted`: lines in order of address, their scopes,
 * checksums and, with `subprograms`, a function for each range of one. Addresses are the file's.
 * After an error, `out` holds what the damage did not reach.
 */
struct error *debug_flatten_unit(struct debug_unit *unit, const span_vector *wanted,
                                 const struct debug_functions *functions, bool subprograms,
                                 struct debug_result *out) MUST_CHECK;
