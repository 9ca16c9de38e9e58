/* What the exports and the HTML report all ask of a profile's stacks. */
#pragma once

#include "postproc/select/selection.h"

/* The name of the frame that stands for the missing top of a stack. */
#define STACKS_CUT_LABEL "[cut short]"

static inline const struct profile_location *stacks_location(const struct profile *profile,
                                                             uint32_t stack)
{
    return &profile->locations.items[profile->stacks.items[stack].location];
}

/* Whether all the event's samples have one period, so that counting them is as good as weighing. */
bool stacks_weigh_equally(const struct selection *selection, uint32_t event);
/* How many tallies the groups hold together: about one for each thread, event and stack. */
size_t stacks_count_tallies(const struct selection *selection);

/* Whether `samples` lists every sample with its true time. Merged traces have none. */
bool stacks_have_times(const struct selection *selection);
/* Microseconds from the start of the sample's run, as --time counts them. */
uint64_t stacks_sample_time(const struct profile *profile, const struct profile_sample *sample);
/* The length of the longest run, in microseconds. */
uint64_t stacks_elapsed(const struct profile *profile);
