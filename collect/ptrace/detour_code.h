/* What a detour runs on each architecture, and what that code asks of its frame. */
#pragma once

#include <elf.h>

#include "common/base/buffer.h"

#define DETOUR_CODE_MAX 128

/* The words at the start of a frame. */
enum {
    FRAME_STEP, /* the address of the next step */
    FRAME_TOTAL,
    FRAME_SP,
    FRAME_PC,
    FRAME_FLAGS, /* for the code's own use; on PowerPC, all ones if errors go in a flag */
    FRAME_NUMBER_REGISTER,
    FRAME_ARGUMENTS,
    FRAME_STEPS = FRAME_ARGUMENTS + 6,
};

/* The words of a step. */
enum {
    STEP_NUMBER,
    STEP_ARGUMENTS,
    STEP_EXPECTED = STEP_ARGUMENTS + 6,
    STEP_WORDS,
};

struct detour_code {
    uint16_t machine;
    struct bytes code;
    uint16_t red_zone;   /* bytes below the stack pointer that the program may be using */
    uint16_t frame_size; /* where the code fixes it, otherwise 0 */
    bool pops_return;    /* it returns through the word below the stack pointer */
    /* Points the last branch `distance` bytes past the code's end. False when that is too far. */
    bool (*aim)(uint8_t *end, int64_t distance);
};

/* NULL for an architecture that has none. */
const struct detour_code *detour_code_of(uint16_t machine);
