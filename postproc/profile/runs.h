/* Makes one profile of the runs that were read: each counted once, with their events in one list.
 */
#pragma once

#include "postproc/profile/profile.h"

/* Of the copies of one run, keeps that with the most samples. */
void runs_drop_copies(struct profile *profile);
/*
 * Fills the profile's events and renumbers the groups' and samples' to match. With `scale`, the
 * weights of multiplexed events grow to make up for the time that they were not counting.
 */
struct error *runs_number_events(struct profile *profile, bool scale) MUST_CHECK;
void runs_warn_of_missing_ranks(struct profile *profile);

/* The rank that the process belongs to, or TRC_NO_RANK. */
int32_t runs_rank_of(const struct profile *profile, const struct profile_process *process);
/* Appends sorted numbers as "0-3, 7"; a long list ends in "...". */
void runs_append_ranges(struct buffer *out, const u64_vector *numbers);
