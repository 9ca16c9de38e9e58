/* What an instruction computes and moves. docs/annotation.md defines the counts. */
#pragma once

#include "common/base/memory.h"

enum work_trait {
    WORK_ARITHMETIC = 1, /* in floating point, or on integers in a vector register */
    WORK_DIVISION = 2,   /* or a square root */
    WORK_GATHER = 4,
    WORK_FRAME = 8,     /* it addresses the stack frame */
    WORK_PAUSE = 16,    /* it tells the processor that this is a wait */
    WORK_POLLING = 32,  /* it only loads, compares, swaps or branches */
    WORK_UNKNOWN = 64,  /* the decoder cannot tell, so the rest means nothing */
    WORK_UNSIZED = 128, /* likewise for `loaded` and `stored` only */
};

struct work {
    unsigned traits;
    unsigned bits; /* of packed arithmetic, or else of a vector load or store; or 0 */
    unsigned flops, loaded, stored;
    uint64_t written, addressing; /* a bit for each general register */
};

/* From the text of an instruction, as Capstone writes it. */
struct work work_of_arm64(const char *text);
/* From a ZydisDecodedInstruction and its operands. */
struct work work_of_x86(const void *instruction, const void *operands);
