/* The addresses of an entry, from its bounds or its range list. */
#pragma once

#include "gensyms/dwarf/span.h"
#include "gensyms/dwarf/unit.h"

static inline bool debug_has_ranges(const struct debug_abbrev *abbrev)
{
    return abbrev->slots & (1u << SLOT_HIGH_PC | 1u << SLOT_RANGES);
}

/*
 * Appends the entry's ranges with `rank`, leaving out those of discarded code. Each item of a list
 * takes one from *budget, so that entries which all share a long list cannot take for ever.
 */
struct error *debug_ranges_read(const struct debug_unit *unit, const struct debug_entry *entry,
                                uint32_t rank, uint64_t *budget, span_vector *spans) MUST_CHECK;
