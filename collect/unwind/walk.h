/* One stack being unwound. Private to this folder. */
#pragma once

#include "collect/unwind/machine_state.h"
#include "collect/unwind/rule_cache.h"

/* How far the walk has come along the kernel's chain of frame pointers. */
struct chain_cursor {
    const uint64_t *next, *end;
    uint64_t fp; /* of the record that `next` was read from */
    bool knows_fp;
};

struct walk {
    struct rule_cache *cache;
    const struct unwind_space *space;
    const struct unwind_arch *arch;
    struct machine_state state;
    struct trc_frame frame; /* the one that `state` belongs to */
    const struct site *site;
    const struct site *inner; /* of the frame that was left last, or NULL */
    uint64_t return_slot;     /* where that frame had its return address, or 0 */
    struct chain_cursor chain;
    bool is_blind;  /* it began with no register but the stack pointer */
    bool past_copy; /* of the registers, at most the frame pointer is known */
    /* An arm64 frame record does not say where its frame ends, so sp may be too low. */
    bool sp_is_bound;
    bool guessed; /* the last step holds only if the stack then ends well, or goes on for a while */
};

enum step {
    STEP_MADE,
    STEP_END,
    STEP_FAILED
};

static inline const struct trc_keyed_mapping *walk_mapping_of(const struct walk *walk,
                                                              uint64_t address)
{
    const struct trc_keyed_mapping *last = walk->frame.mapping;
    if (last && address - last->start < last->size)
        return last;
    return walk->space->find(walk->space->context, address);
}

/* The frame at a code address, less the Thumb bit or an authentication code. */
static inline struct trc_frame walk_frame_at(const struct walk *walk, uint64_t address,
                                             bool is_return)
{
    static const unsigned address_bits[] = {48, 47, 42, 39, 36};
    address &= ~(uint64_t)walk->arch->mode_mask;
    struct trc_frame frame = {walk_mapping_of(walk, address - is_return), address, is_return};
    for (size_t i = 0; !frame.mapping && walk->arch->signs_returns && i < COUNT_OF(address_bits);
         i++) {
        /* The stack is near the top of the address space, which rules the narrower sizes out. */
        if (walk->state.stack_start >> address_bits[i])
            break;
        frame.address = address & ((UINT64_C(1) << address_bits[i]) - 1);
        frame.mapping = walk_mapping_of(walk, frame.address - is_return);
    }
    return frame;
}

static inline bool walk_in_generated(const struct walk *walk)
{
    return walk->frame.mapping->module->info.kind == MODULE_GENERATED;
}

/* Whether this frame is of generated code whose frame pointer may be a caller's. */
static inline bool walk_doubts_frame_pointer(const struct walk *walk)
{
    const struct unwind_space *space = walk->space;
    return walk_in_generated(walk) && space->omits_frame_pointers &&
           space->omits_frame_pointers(space->context);
}
