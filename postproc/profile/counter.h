/* Counts the samples of one run by thread, event, CPU and stack. A zeroed counter is empty. */
#pragma once

#include "postproc/profile/profile.h"

struct counted {
    uint32_t group, stack;
    struct tally tally;
};

struct counter {
    VECTOR(struct profile_group) groups;
    struct map group_index;
    VECTOR(struct counted) counted;
    /* Most stacks belong to one group, which then finds its tally without hashing. */
    u32_vector first_of_stack;
    struct map others;
    struct buffer packed;
};

void counter_free(struct counter *counter);

uint32_t counter_group(struct counter *counter, uint32_t thread, uint32_t event, uint32_t cpu);
void counter_add_slowly(struct counter *counter, uint32_t group, uint32_t stack,
                        struct tally tally);

static inline void counter_add(struct counter *counter, uint32_t group, uint32_t stack,
                               struct tally tally)
{
    if (stack < counter->first_of_stack.count) {
        uint32_t at = counter->first_of_stack.items[stack];
        if (at < counter->counted.count && counter->counted.items[at].stack == stack &&
            counter->counted.items[at].group == group) {
            tally_add(&counter->counted.items[at].tally, tally);
            return;
        }
    }
    counter_add_slowly(counter, group, stack, tally);
}

/* Appends the groups to the profile as those of `run`, and leaves the counter empty. */
void counter_finish(struct counter *counter, struct profile *profile, struct profile_run *run);
