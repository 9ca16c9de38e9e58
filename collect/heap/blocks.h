/* The sampled blocks of one program image: those that are live, and those that were at its peak. */
#pragma once

#include "collect/track/held_stack.h"
#include "common/base/map.h"

struct heap_block {
    uint64_t address, size, weight;
    uint64_t time;   /* on the run's clock */
    uint64_t number; /* in the order of their coming */
    uint32_t sequence;
    struct held_thread *thread;
    struct held_stack *stack;
};
typedef VECTOR(struct heap_block) heap_block_vector;

/* Zeroed is empty. */
struct heap_blocks {
    heap_block_vector live, freed_since_peak;
    struct map by_address;
    uint64_t bytes, peak_bytes;
    uint64_t added, added_by_peak;
};

void heap_blocks_free(struct heap_blocks *blocks);
/* Takes over the block's references. */
void heap_blocks_add(struct heap_blocks *blocks, struct heap_block block);
void heap_blocks_remove(struct heap_blocks *blocks, uint64_t address, uint32_t sequence);
/* The peak is now, until there is a higher one. */
void heap_blocks_mark_peak(struct heap_blocks *blocks);

static inline bool heap_block_was_at_peak(const struct heap_blocks *blocks,
                                          const struct heap_block *block)
{
    return block->number < blocks->added_by_peak;
}
