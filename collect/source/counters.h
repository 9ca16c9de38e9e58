/* The open perf events of a recording: one for each event, CPU and attached thread. */
#pragma once

#include "collect/source/perf_decode.h"
#include "collect/source/ring_set.h"
#include "common/base/map.h"

/* In place of an event's index, for the counters that report mappings, forks and exits. */
#define COUNTER_TRACKING UINT32_MAX

struct counter {
    int fd;
    uint32_t event;
    pid_t target;
    struct cpu_ring *ring;
    uint64_t lost; /* reported so far */
};

struct counters {
    const struct perf_system *system;
    const struct perf_plan *plan;
    struct event_list *events; /* their codes learn the precision that the hardware accepts */
    const u32_vector *cpus;
    struct ring_set *rings;

    VECTOR(struct counter) all;
    VECTOR(int) bell_fds; /* tracking events that write to the bells, and are always on */
    struct map by_id;
    struct perf_layout layouts[TRC_EVENTS_MAX];
};

struct counter_values {
    uint64_t enabled, running, id, lost;
};

/* When the counters of a target start by themselves. */
struct counter_start {
    bool track_at_exec, sample_at_exec;
};

void counters_close(struct counters *counters);

/*
 * Opens every counter of a thread, or of the machine when `target` is -1. They start disabled. The
 * error's errnum is ESRCH when the thread is gone.
 */
struct error *counters_attach(struct counters *counters, pid_t target, struct counter_start start)
    MUST_CHECK;
/* Switches the tracking counters, or else the sampling ones. */
void counters_switch(const struct counters *counters, bool tracking, bool on);

struct counter *counters_find(const struct counters *counters, uint64_t id);
bool counter_read(const struct counter *counter, struct counter_values *values);
/* Fills in each event's enabled and running times. */
void counters_read_times(const struct counters *counters, struct trc_end *end);
