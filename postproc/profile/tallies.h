/*
 * Reading a group's tallies, which are packed to a few bytes each so that whole jobs fit in memory.
 *
 *     struct tallies each = tallies_of(group, NULL);
 *     while (tallies_next(&each))
 *         use(each.stack, each.tally);
 *
 * A stack may come more than once.
 */
#pragma once

#include <endian.h>

#include "postproc/profile/profile.h"

struct tallies {
    uint32_t stack;
    struct tally tally;
    const struct profile_group *group;
    const bool *chosen;
    struct cursor packed;
};

/* With `chosen`, only the stacks that it marks. */
static inline struct tallies tallies_of(const struct profile_group *group, const bool *chosen)
{
    return (struct tallies){.group = group, .chosen = chosen, .packed = cursor_over(group->packed)};
}

/*
 * Most tallies are one word: the stack, and in the low bits a count of samples of the usual period.
 * A field that is 0 follows as a uvar, and so does the weight's excess after such a count.
 */
#define TALLY_COUNT_BITS 6
#define TALLY_COUNT_MAX ((1u << TALLY_COUNT_BITS) - 1)

static inline void tallies_pack(struct buffer *out, uint32_t stack, struct tally tally,
                                uint64_t period)
{
    uint64_t excess = tally.weight - tally.samples * period;
    uint32_t count = excess || tally.samples > TALLY_COUNT_MAX ? 0 : (uint32_t)tally.samples;
    bool stack_fits = stack <= UINT32_MAX >> TALLY_COUNT_BITS;
    uint32_t word = htole32((stack_fits ? stack << TALLY_COUNT_BITS : 0) | count);
    if (out->capacity - out->size < sizeof word)
        buffer_reserve(out, sizeof word);
    memcpy(out->data + out->size, &word, sizeof word);
    out->size += sizeof word;
    if (!stack_fits)
        buffer_put_uvar(out, stack);
    if (!count) {
        buffer_put_uvar(out, tally.samples);
        buffer_put_uvar(out, zigzag(excess));
    }
}

static inline uint64_t tallies_scale(uint64_t weight, double scale)
{
    if (scale == 1)
        return weight;
    double scaled = (double)weight * scale + 0.5;
    return scaled < 0x1p63 ? (uint64_t)scaled : 1ull << 63;
}

/* A stack that is likely to come soon, for a prefetch. It is below `limit`, which is not 0. */
static inline size_t tallies_ahead(const struct tallies *each, size_t limit)
{
    uint32_t word = 0;
    if (cursor_left(&each->packed) >= 33 * sizeof word)
        memcpy(&word, each->packed.data + each->packed.at + 32 * sizeof word, sizeof word);
    return MIN_OF(le32toh(word) >> TALLY_COUNT_BITS, limit - 1);
}

static inline bool tallies_next(struct tallies *each)
{
    const struct profile_group *group = each->group;
    while (cursor_left(&each->packed)) {
        uint32_t word = cursor_u32(&each->packed), stack = word >> TALLY_COUNT_BITS;
        uint64_t samples = word & TALLY_COUNT_MAX, excess = 0;
        if (!stack)
            stack = (uint32_t)cursor_uvar(&each->packed);
        if (!samples) {
            samples = cursor_uvar(&each->packed);
            excess = unzigzag(cursor_uvar(&each->packed));
        }
        each->stack = stack;
        each->tally =
            (struct tally){samples, tallies_scale(samples * group->period + excess, group->scale)};
        if (!each->chosen || each->chosen[each->stack])
            return true;
    }
    return false;
}
