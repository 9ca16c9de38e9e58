/*
 * The library that --heap preloads. It runs inside the profiled program, so it takes no lock, makes
 * no thread, keeps no descriptor, and needs no particular version of the C library.
 *
 * Each part calls only later ones: allocators, sampler, stack, python.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "preload/ring.h"

#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)

/* The sampled blocks are in buckets, each with a mask of the places that are taken. */
#define BUCKET_BITS 14
extern uint32_t bucket_masks[1 << BUCKET_BITS];

static inline uint32_t bucket_of(const void *block)
{
    return (uint32_t)((uintptr_t)block >> 4) * UINT32_C(0x9e3779b1) >> (32 - BUCKET_BITS);
}

static inline bool may_be_sampled(const void *block)
{
    return __atomic_load_n(&bucket_masks[bucket_of(block)], __ATOMIC_RELAXED);
}

/* An allocation of at least this many bytes goes to sampler_take(). */
extern PER_THREAD size_t bytes_left;

void sampler_start(void);
void sampler_take(void *block, size_t size);
/* Before a block is freed: false unless it was sampled. One of the next two must follow. */
bool sampler_withdraw(void *block, struct heap_notice *freed);
void sampler_send(const struct heap_notice *notice);
bool sampler_remember(void *block);

/* Copies up to `room` bytes of the caller's stack, and fills in `pc`, `sp` and `stack_size`. */
void stack_capture(struct heap_sample *sample, void *out, size_t room);
/* Notes where the main thread's stack ends. */
void stack_start(void);
/* Reads memory that may not be there. Gives the bytes read. */
size_t read_safely(uint32_t tid, uintptr_t from, void *out, size_t size);

/* Notes the words that make up the thread's Python frames, after the sample. */
void python_capture(const struct heap_ring *ring, struct heap_sample *sample);
