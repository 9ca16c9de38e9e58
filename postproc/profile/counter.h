/* Counts the samples of one run by thread, event, CPU and stack. A zeroed counter is empty. */
#pragma once

#include "postproc/profile/slots.h"

struct counted {
    uint32_t group, stack;
    struct tally tally;
};

/* Group 0 is counted by stack, without a search or a branch: many a run has no other. */
struct counter_front {
    VECTOR(struct tally) by_stack;
    u32_vector touched;
};

static inline void counter_front_add(struct counter_front *front, uint32_t stack,
                                     struct tally tally)
{
    struct tally *sum = &front->by_stack.items[stack];
    front->touched.items[front->touched.count] = stack;
    front->touched.count += !sum->samples;
    tally_add(sum, tally);
}

struct counter {
    VECTOR(struct profile_group) groups;
    struct map group_index;
    struct counter_front front;
    VECTOR(struct counted) counted; /* the other groups */
    struct slots index;
    struct buffer packed;
};

void counter_free(struct counter *counter);

uint32_t counter_group(struct counter *counter, uint32_t thread, uint32_t event, uint32_t cpu);
/* Makes room for stacks below `stack_limit`, and for `count` calls of counter_add(). */
void counter_reserve(struct counter *counter, size_t stack_limit, size_t count);
void counter_add_slowly(struct counter *counter, uint32_t group, uint32_t stack,
                        struct tally tally);

static inline void counter_add(struct counter *counter, uint32_t group, uint32_t stack,
                               struct tally tally)
{
    if (group || stack >= counter->front.by_stack.count)
        counter_add_slowly(counter, group, stack, tally);
    else
        counter_front_add(&counter->front, stack, tally);
}

/* Appends the groups to the profile as those of `run`, and leaves the counter empty. */
void counter_finish(struct counter *counter, struct profile *profile, struct profile_run *run);
