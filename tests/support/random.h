/* Seeded random numbers that are the same on every machine. */
#pragma once

#include <math.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

/* SplitMix64. */
static inline uint64_t random_next(struct random *random)
{
    uint64_t value = random->state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

/* 0 when the limit is. */
static inline uint64_t random_below(struct random *random, uint64_t limit)
{
    return limit ? random_next(random) % limit : 0;
}

/* Above 0 and below 1. */
static inline double random_fraction(struct random *random)
{
    return ((double)(random_next(random) >> 12) + 0.5) / 0x1p52;
}

/* Below the limit, with chances that fall as 1/n: the shape of a real profile. */
static inline uint64_t random_skewed(struct random *random, uint64_t limit)
{
    uint64_t value = (uint64_t)pow((double)limit + 1, random_fraction(random)) - 1;
    return value < limit ? value : 0;
}
