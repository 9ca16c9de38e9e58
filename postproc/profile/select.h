/* Applies -p, -P and --rank, and sums up what is left: ranks, events, losses and stacks. */
#pragma once

#include "postproc/profile/profile.h"

/* Fails on a --sort-event that the profile lacks, and on --time for a trace without times. */
struct error *select_samples(struct profile *profile, const struct options *options,
                             bool samples_are_tallied) MUST_CHECK;
