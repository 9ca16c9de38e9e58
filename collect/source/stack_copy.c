#include "collect/source/stack_copy.h"

#include "collect/options/options.h"

enum {
    /* Copying more would slow the program noticeably. */
    BYTES_A_SECOND = 160 << 20,
    /* A ring holds this many samples at least, and the samples of this long. */
    SAMPLES_HELD = 12,
    MILLISECONDS_HELD = 12,
    /* Above this rate, the kernel would skip ticks while it makes even the usual copy. */
    HIGH_RATE = 30000,
};

uint32_t stack_copy_fitting(const struct event_list *events, size_t ring_size)
{
    uint64_t rate = 0;
    vector_each (event, events) {
        /* Occurrences that are sampled by a period come in bursts of any rate. */
        if (!event->is_time && event->period)
            return UNWIND_STACK_DEFAULT;
        rate += event->period ? 1000000000 / event->period : event->frequency;
    }
    uint64_t held = MAX_OF(rate * MILLISECONDS_HELD / 1000, SAMPLES_HELD);
    uint64_t size = MIN_OF(ring_size / held, BYTES_A_SECOND / MAX_OF(rate, 1));
    uint64_t least = rate > HIGH_RATE ? UNWIND_STACK_DEFAULT / 2 : UNWIND_STACK_DEFAULT;
    return (uint32_t)MIN_OF(MAX_OF(size / 8 * 8, least), UNWIND_STACK_MAX);
}
