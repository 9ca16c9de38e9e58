#include "collect/heap/blocks.h"

static void release(struct heap_block *block)
{
    held_stack_release(block->stack);
    held_thread_release(block->thread);
}

void heap_blocks_mark_peak(struct heap_blocks *blocks)
{
    vector_each (block, &blocks->freed_since_peak)
        release(block);
    blocks->freed_since_peak.count = 0;
    blocks->peak_bytes = blocks->bytes;
    blocks->added_by_peak = blocks->added;
}

void heap_blocks_free(struct heap_blocks *blocks)
{
    heap_blocks_mark_peak(blocks);
    vector_each (block, &blocks->live)
        release(block);
    vector_free(&blocks->live);
    vector_free(&blocks->freed_since_peak);
    map_free(&blocks->by_address);
}

/* A free that is older than the block was of an earlier one at its address. */
void heap_blocks_remove(struct heap_blocks *blocks, uint64_t address, uint32_t sequence)
{
    uint32_t index = map_get(&blocks->by_address, address, 0);
    struct heap_block *block = index == MAP_NONE ? NULL : &blocks->live.items[index];
    if (!block || block->sequence - sequence - 1 < UINT32_C(1) << 20)
        return;
    blocks->bytes -= block->weight;
    if (heap_block_was_at_peak(blocks, block))
        vector_push(&blocks->freed_since_peak, *block);
    else
        release(block);
    *block = blocks->live.items[--blocks->live.count];
    *map_at(&blocks->by_address, block->address, 0) = index;
    map_remove(&blocks->by_address, address, 0);
}

void heap_blocks_add(struct heap_blocks *blocks, struct heap_block block)
{
    heap_blocks_remove(blocks, block.address, block.sequence);
    if (map_intern(&blocks->by_address, block.address, 0, (uint32_t)blocks->live.count) !=
        blocks->live.count) {
        release(&block);
        return;
    }
    block.number = blocks->added++;
    vector_push(&blocks->live, block);
    blocks->bytes += block.weight;
    if (blocks->bytes > blocks->peak_bytes)
        heap_blocks_mark_peak(blocks);
}
