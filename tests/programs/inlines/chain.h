/* Tests find a line by the word in its comment, and an address by its label. */
#pragma once

#define ALWAYS static inline __attribute__((always_inline))

extern volatile unsigned chain_sink;
unsigned chain_other(unsigned seed);

/* The label is the same in each copy but for a number, which the assembler does not mind. */
ALWAYS unsigned leaf(unsigned value)
{
    chain_sink = value;
    __asm__ volatile("mark_%=: nop" ::: "memory"); /* in-leaf */
    return value * 3 + chain_sink;
}

ALWAYS unsigned middle(unsigned value)
{
    return leaf(value + 1) ^ chain_sink; /* calls-leaf */
}
