/* What the exports and the HTML report all ask of a profile's stacks. */
#pragma once

#include "postproc/profile/profile.h"

/* The name of the frame that stands for the missing top of a stack. */
#define STACKS_CUT_LABEL "[cut short]"

/*
 * Appends the stacks that lead to a selected sample, each before its descendants and they before
 * its next sibling. PROFILE_STACK_CUT is among them if it is used, and PROFILE_STACK_ROOT is not.
 */
void stacks_in_preorder(const struct profile *profile, u32_vector *order);

/* Here a cut stack hangs from the root. */
static inline uint32_t stacks_parent(const struct profile *profile, uint32_t stack)
{
    return stack < PROFILE_STACK_FIRST ? PROFILE_STACK_ROOT : profile->stacks.items[stack].parent;
}

static inline const struct profile_location *stacks_location(const struct profile *profile,
                                                             uint32_t stack)
{
    return &profile->locations.items[profile->stacks.items[stack].location];
}

/* Whether all the event's samples have one period, so that counting them is as good as weighing. */
bool stacks_weigh_equally(const struct profile *profile, uint32_t event);
/* How many tallies the groups hold together: about one for each thread, event and stack. */
size_t stacks_count_tallies(const struct profile *profile);

/* Whether `samples` lists every sample with its true time. Merged traces have none. */
bool stacks_have_times(const struct profile *profile);
/* Microseconds from the start of the sample's run, as --time counts them. */
uint64_t stacks_sample_time(const struct profile *profile, const struct profile_sample *sample);
/* The length of the longest run, in microseconds. */
uint64_t stacks_elapsed(const struct profile *profile);
