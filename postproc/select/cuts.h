/* Why a selection's stacks were cut short, and what would mend most of them. */
#pragma once

#include "formats/trc/cut.h"
#include "postproc/select/selection.h"

struct cut_summary {
    uint64_t samples[TRC_CUTS]; /* of cut stacks, by reason */
    enum trc_cut main;          /* TRC_CUT_NONE when no stack was cut, or no trace says why */
    /* Of the main reason, held by the selection. `fix` is NULL where there is none. */
    const char *why, *fix;
};

struct cut_summary cuts_summarise(const struct selection *selection);
