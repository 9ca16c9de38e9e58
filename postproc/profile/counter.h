/* Sums samples by group and stack, with no hashing for a sample. A zeroed counter is empty. */
#pragma once

#include "postproc/profile/profile.h"

struct counted {
    uint32_t stack;
    struct tally tally;
};

/* Stacks are in the order of their first samples. One may repeat until counter_tidy(). */
struct counter_group {
    struct sample_owner owner;
    VECTOR(struct counted) counted;
    size_t tidy_count;
};

/* Most threads have one group, so only the later ones are in the counter's index. */
struct counter_thread {
    uint32_t first, last; /* groups; stale unless they are of this thread */
};

struct counter {
    VECTOR(struct counter_group) groups;
    size_t groups_made; /* those past the count keep their memory for later */
    VECTOR(struct counter_thread) threads;
    struct map index;
    u32_vector places; /* by stack: where it was last put, in whichever group */
};

void counter_free(struct counter *counter);
void counter_clear(struct counter *counter);

uint32_t counter_group_slowly(struct counter *counter, struct sample_owner owner);

static inline uint32_t counter_group(struct counter *counter, struct sample_owner owner)
{
    uint32_t last = owner.thread < counter->threads.count
                        ? counter->threads.items[owner.thread].last
                        : PROFILE_NONE;
    return last < counter->groups.count &&
                   profile_same_owner(counter->groups.items[last].owner, owner)
               ? last
               : counter_group_slowly(counter, owner);
}

static inline void counter_allow_stacks(struct counter *counter, size_t limit)
{
    if (limit > counter->places.count)
        vector_resize(&counter->places, limit);
}

static inline void counter_add(struct counter *counter, struct counter_group *group, uint32_t stack,
                               struct tally tally)
{
    uint32_t place = counter->places.items[stack];
    if (place < group->counted.count && group->counted.items[place].stack == stack) {
        tally_add(&group->counted.items[place].tally, tally);
        return;
    }
    counter->places.items[stack] = (uint32_t)group->counted.count;
    vector_push(&group->counted, (struct counted){stack, tally});
}

/* Joins the repeats of a stack. */
void counter_tidy(struct counter *counter, struct counter_group *group);
/* The same for a group that has doubled, or for all such, which bounds the memory of repeats. */
void counter_tidy_if_grown(struct counter *counter, struct counter_group *group);
void counter_tidy_grown(struct counter *counter);

/*
 * The group with its tallies, and then those of `more` unless that is NULL, packed into `arena`.
 * `period` is a sample's usual weight.
 */
struct profile_group counter_pack(const struct counter_group *group,
                                  const struct counter_group *more, uint64_t period,
                                  struct arena *arena);
