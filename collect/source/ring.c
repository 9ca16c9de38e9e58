#include "collect/source/ring.h"

typedef unsigned long __attribute__((may_alias)) native_word;
typedef uint32_t __attribute__((may_alias)) half_word;

/* 32-bit machines have no cheap atomic 64-bit access, and their kernels count in a long. */
static native_word *counter(uint64_t *field)
{
    bool in_second_half = sizeof(long) < sizeof *field && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    return (native_word *)field + in_second_half;
}

void ring_refresh(struct ring *ring)
{
    unsigned long freed =
        ring->follows ? __atomic_load_n(counter(&ring->page->data_tail), __ATOMIC_ACQUIRE) : 0;
    if (ring->follows && (long)(freed - (unsigned long)ring->tail) > 0)
        ring->tail += (unsigned long)(freed - (unsigned long)ring->tail);
    unsigned long head = __atomic_load_n(counter(&ring->page->data_head), __ATOMIC_ACQUIRE);
    ring->head = ring->tail + (unsigned long)(head - (unsigned long)ring->tail);
}

struct bytes ring_peek(struct ring *ring, struct buffer *scratch)
{
    size_t at = (size_t)(ring->tail & (ring->size - 1));
    uint16_t size;
    if (ring->head - ring->tail < PERF_HEADER_SIZE)
        return (struct bytes){0};
    /* Records are multiples of 8 bytes, so a header never wraps. */
    memcpy(&size, ring->data + at + PERF_HEADER_SIZE - sizeof size, sizeof size);
    if (size < PERF_HEADER_SIZE || size % PERF_HEADER_SIZE || size > ring->head - ring->tail) {
        size_t rest = (size_t)(ring->head - ring->tail);
        ring->discarded += ring->last_size ? MAX_OF(rest / ring->last_size, 1) : 1;
        ring_consume(ring, (struct bytes){.size = rest});
        return (struct bytes){0};
    }
    ring->last_size = size;
    size_t first = ring->size - at;
    if (size <= first)
        return (struct bytes){ring->data + at, size};
    scratch->size = 0;
    buffer_append(scratch, ring->data + at, first);
    buffer_append(scratch, ring->data, size - first);
    return buffer_bytes(scratch);
}

void ring_consume(struct ring *ring, struct bytes record)
{
    ring->tail += record.size;
    if (ring->follows)
        return;
    /* A 64-bit kernel under a 32-bit program reads the upper half too. */
    if (sizeof(long) < sizeof(uint64_t))
        ((volatile half_word *)&ring->page->data_tail)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__] =
            (uint32_t)(ring->tail >> 32);
    __atomic_store_n(counter(&ring->page->data_tail), (unsigned long)ring->tail, __ATOMIC_RELEASE);
}
