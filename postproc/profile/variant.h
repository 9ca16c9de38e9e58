/* A profile as it would be with another naming, or with samples moved to other addresses. */
#pragma once

#include "postproc/profile/profile.h"

/* Samples of the events in the mask move from each location to its address here, in its module. */
struct sample_moves {
    uint64_t event_mask;
    const uint64_t *addresses;
};

/*
 * Locations and stacks keep their indexes; symbols, functions and frames are numbered afresh.
 * `moves` may be NULL. The original must outlast the variant.
 */
struct profile *profile_variant(const struct profile *original, struct naming naming,
                                const struct sample_moves *moves);

/* For a variant that is being made. Samples whose stack moves to PROFILE_NONE are dropped. */
void variant_move_samples(struct profile *variant, uint64_t event_mask, const uint32_t *moved);
