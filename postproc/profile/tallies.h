/*
 * Reading a group's tallies, which are packed to a few bytes each so that whole jobs fit in memory.
 *
 *     struct tallies each = tallies_of(profile, group);
 *     while (tallies_next(&each))
 *         use(each.stack, each.tally);
 *
 * Stacks that --function and --module leave out are passed over. A stack may come more than once.
 */
#pragma once

#include "postproc/profile/profile.h"

struct tallies {
    uint32_t stack;
    struct tally tally;
    const struct profile_group *group;
    const bool *chosen;
    struct cursor packed;
};

static inline struct tallies tallies_of(const struct profile *profile,
                                        const struct profile_group *group)
{
    return (struct tallies){
        .group = group, .chosen = profile->stack_chosen, .packed = cursor_over(group->packed)};
}

/* A tally that is one sample of the usual period is only its stack. */
static inline void tallies_pack(struct buffer *out, uint32_t stack, struct tally tally,
                                uint64_t period)
{
    uint64_t excess = tally.weight - tally.samples * period;
    buffer_put_uvar(out, (uint64_t)stack << 2 | (tally.samples != 1) << 1 | (excess != 0));
    if (tally.samples != 1)
        buffer_put_uvar(out, tally.samples);
    if (excess)
        buffer_put_uvar(out, zigzag(excess));
}

static inline uint64_t tallies_scale(uint64_t weight, double scale)
{
    if (scale == 1)
        return weight;
    double scaled = (double)weight * scale + 0.5;
    return scaled < 0x1p63 ? (uint64_t)scaled : 1ull << 63;
}

static inline bool tallies_next(struct tallies *each)
{
    const struct profile_group *group = each->group;
    while (cursor_left(&each->packed)) {
        uint64_t head = cursor_uvar(&each->packed);
        uint64_t samples = head & 2 ? cursor_uvar(&each->packed) : 1;
        uint64_t excess = head & 1 ? unzigzag(cursor_uvar(&each->packed)) : 0;
        each->stack = group->renumber ? group->renumber[head >> 2] : (uint32_t)(head >> 2);
        each->tally =
            (struct tally){samples, tallies_scale(samples * group->period + excess, group->scale)};
        if (!each->chosen || each->chosen[each->stack])
            return true;
    }
    return false;
}

/* The whole profile's samples by stack, at [stack * event count + event]. The caller frees it. */
struct tally *tallies_by_stack(const struct profile *profile) NEVER_NULL;
