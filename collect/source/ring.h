/* Reading a perf ring buffer. It is plain memory here, so that tests need no kernel. */
#pragma once

#include "collect/events/perf_abi.h"
#include "common/base/buffer.h"

struct ring {
    struct perf_ring_page *page;
    const uint8_t *data;
    size_t size;         /* a power of two */
    uint64_t head, tail; /* as last read, and how far the records have been consumed */
    size_t last_size;    /* of a record */
    uint64_t discarded;  /* about how many records were passed over; for the owner to reset */
    bool follows;        /* it reads ahead of another, which gives the room back */
};

/* Takes note of what the kernel has written since the last call. */
void ring_refresh(struct ring *ring);
/*
 * The next record, or no bytes. One that wraps around the end is copied to `scratch`. Nothing can
 * be found behind a record with an impossible size, so all that is there is discarded.
 */
struct bytes ring_peek(struct ring *ring, struct buffer *scratch);
/* Gives the record's room back to the kernel. */
void ring_consume(struct ring *ring, struct bytes record);
