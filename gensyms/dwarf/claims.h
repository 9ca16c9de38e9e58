/* Which unit answers for each address. */
#pragma once

#include "gensyms/dwarf/span.h"
#include "gensyms/dwarf/unit.h"

struct debug_claiming {
    struct debug_file *file;
    bool walk; /* a function counts even where its unit has no lines */
    /* Takes over what is wrong with a unit. */
    void (*damage)(void *context, const struct debug_unit *unit, struct error *error);
    void *context;
};

/* Fills the flat set `claims`. */
void debug_claims_read(const struct debug_claiming *how, span_vector *claims);

/* The index of the unit. Earlier ones rank higher. */
static inline size_t debug_claim_unit(const struct debug_file *file, const struct span *claim)
{
    return file->units.count - 1 - claim->rank;
}
