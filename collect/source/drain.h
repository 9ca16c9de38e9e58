/*
 * Empties the rings into the session, in time order. Samples are decoded where they lie. Tracking
 * records are taken out at once, so that their files are opened while they still exist, and wait in
 * a queue for their turn.
 */
#pragma once

#include "collect/session/session.h"
#include "collect/source/counters.h"
#include "collect/source/python_watch.h"
#include "collect/track/order.h"

struct ring_turn {
    uint64_t time; /* of the ring's next record */
    struct cpu_ring *ring;
};

struct drain {
    struct session *session;
    struct counters *counters;
    struct perf_layout tracking_layout;
    struct perf_decoder decoder;
    struct python_watch *python; /* or NULL */
    struct order_queue queue;
    VECTOR(struct ring_turn) turns;
    struct buffer scratch;
    uint64_t newest; /* the latest time seen in any ring */
    bool losses_due; /* the counters' own counts of losses should be read */
    uint64_t flood_start, flooded_until;
    uint32_t flood_count; /* mappings of anonymous code since `flood_start` */
    uint64_t samples;
    uint64_t lost_by_counters, lost_by_rings; /* samples, as each kind of count has them */

    /* With -p, a thread that was born during attaching may have two sets of counters. */
    bool may_repeat;
    struct map sampled_by; /* (tid, CPU and event) to the target whose counter is believed */
};

void drain_init(struct drain *drain, struct session *session, struct counters *counters);
void drain_free(struct drain *drain);

/* Only moves tracking records to the queue. */
void drain_tracking(struct drain *drain);
/* Hands over every record that nothing can precede any more. */
struct error *drain_ready(struct drain *drain) MUST_CHECK;
/* Once the counters are off: hands over the rest, and the losses that are still unreported. */
struct error *drain_all(struct drain *drain) MUST_CHECK;
/* Before the counters start: the time on the kernel's own clock, which only a record can tell. */
bool drain_read_clock(struct drain *drain, uint64_t *time);
/* Whether records were left behind for being too new. */
bool drain_has_tracking_backlog(const struct drain *drain);
/* Whether generated code is being mapped so often that the bells are left silent. */
bool drain_is_flooded(const struct drain *drain);
