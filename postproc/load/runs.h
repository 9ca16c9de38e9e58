/* Makes one profile of the runs that were read: each counted once, with their events in one list.
 */
#pragma once

#include "postproc/load/choice.h"

/* Of the copies of one run, keeps that with the most samples. */
void runs_drop_copies(struct profile *profile, struct warnings *warnings);
/*
 * Fills the profile's events and renumbers the groups' and samples' to match. In a named profile,
 * the weights of multiplexed events grow to make up for the time that they were not counting.
 */
struct error *runs_number_events(struct profile *profile, struct warnings *warnings) MUST_CHECK;
void runs_warn_of_missing_ranks(const struct profile *profile, struct warnings *warnings);
/* For files that hold several runs. It may leave none. */
void runs_keep_chosen(struct profile *profile, const struct run_choice *choice);
