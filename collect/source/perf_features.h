/*
 * Finding out what this kernel's perf events can do for this user, and the attributes that follow
 * from it. Newer features are dropped one by one, back to what Linux 2.6.38 offers.
 */
#pragma once

#include "collect/events/event.h"
#include "formats/trc/trc.h"

/* From the newest to the oldest. */
enum perf_feature {
    PERF_HAS_LOST_COUNT = 1 << 0,   /* 6.0 */
    PERF_HAS_BUILD_ID = 1 << 1,     /* 5.12 */
    PERF_HAS_CLOCK = 1 << 2,        /* 4.1 */
    PERF_HAS_EXEC_FLAG = 1 << 3,    /* 3.16 */
    PERF_HAS_INODE = 1 << 4,        /* 3.16 */
    PERF_HAS_DUMMY = 1 << 5,        /* 3.12 */
    PERF_HAS_STACK_COPY = 1 << 6,   /* 3.7, on some architectures */
    PERF_HAS_CHAIN_FILTER = 1 << 7, /* 3.7 */
    PERF_HAS_KERNEL = 1 << 8,       /* not a matter of age: kernel samples are permitted */
    PERF_HAS_ALL = (1 << 9) - 1,
};

/* What all the events of a recording have in common. */
struct perf_plan {
    unsigned features;
    enum trc_stacks stacks;
    uint32_t stack_size;
    uint64_t register_mask; /* 0 when this architecture cannot be unwound */
    bool inherit;
    bool prompt; /* each sample wakes the reader of its ring, and no other record does */
    const struct event *switches; /* the event that also reports them, or NULL */
};

/*
 * Sets `features`, and lowers `stacks` to frame pointers where stacks cannot be copied. Returns 0,
 * or the errno with which even the oldest attributes are refused.
 */
int perf_plan_probe(struct perf_plan *plan, const struct perf_system *system);

/* All of these start disabled. */
/* An event that does nothing, to own a ring. The reader is woken every `watermark` bytes. */
struct perf_attr perf_plan_ring_attr(const struct perf_plan *plan, uint32_t watermark);
/* An event that reports mappings, names, forks and exits. */
struct perf_attr perf_plan_tracking_attr(const struct perf_plan *plan);
struct perf_attr perf_plan_sampling_attr(const struct perf_plan *plan, const struct event *event,
                                         const struct event_code *code);

/*
 * Opens one event with the highest precision that it accepts, and keeps that in `code`. Gives a
 * descriptor or a negated errno.
 */
int perf_plan_open_sampling(const struct perf_system *system, const struct perf_plan *plan,
                            const struct event *event, struct event_code *code, pid_t target,
                            int cpu, bool at_exec);
