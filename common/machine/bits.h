/* Fields of instruction words. */
#pragma once

#include <stdint.h>

/* The `count` bits from bit `low` up; `count` is from 1 to 64. */
static inline uint64_t bits(uint64_t word, unsigned low, unsigned count)
{
    return word >> low & UINT64_MAX >> (64 - count);
}

/* The same, sign-extended. The result is unsigned so that address arithmetic wraps. */
static inline uint64_t signed_bits(uint64_t word, unsigned low, unsigned count)
{
    uint64_t sign = (uint64_t)1 << (count - 1);
    return (bits(word, low, count) ^ sign) - sign;
}
