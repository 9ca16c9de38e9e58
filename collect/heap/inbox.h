/* The collector's side of preload/ring.h. It trusts nothing that it finds there. */
#pragma once

#include "collect/options/options.h"
#include "collect/python/reader.h"
#include "collect/track/order.h"
#include "preload/ring.h"

struct heap_message {
    struct heap_sample sample; /* only `notice`, unless it is of an allocation */
    struct python_stack python;
    struct bytes stack;
};

struct heap_inbox {
    struct heap_ring *ring;
    char *variables[3]; /* for the command's environment; NULL-terminated */
    uint32_t sample_count, sample_size, stack_size;
    uint32_t samples_used, notices_used; /* the most so far */
    uint64_t emptied_at;                 /* what was sent before then is in the queue */
    bool is_busy;
    struct python_reader *python;
    struct order_queue queue;
    struct buffer scratch;
};

/* Close it whether or not this succeeds. */
struct error *heap_inbox_open(struct heap_inbox *inbox, const struct options *options,
                              struct python_names *names) MUST_CHECK;
void heap_inbox_close(struct heap_inbox *inbox);

/* Moves what is ready into the queue. */
void heap_inbox_empty(struct heap_inbox *inbox);
/* The oldest message up to `until`, on CLOCK_MONOTONIC. It lasts until the next call. */
bool heap_inbox_next(struct heap_inbox *inbox, uint64_t until, struct heap_message *message);
