/*
 * Takes hold of threads, and answers each of their stops so that they behave as if untraced. All of
 * it runs on the tracing thread.
 */
#pragma once

#include "collect/ptrace/sampler.h"

struct tracer {
    struct sampler sampler;
    uint64_t due_at; /* no repaired call times out before this */
    bool told_of_short_count;
};

/* Seizes every thread of a process, without stopping any. What they start is seized too. */
struct error *tracer_attach(struct tracer *tracer, pid_t pid) MUST_CHECK;
/* Handles the stops, exits and timeouts that are waiting. True when there may be more. */
bool tracer_handle_stops(struct tracer *tracer);
/* Sees every stop that was asked for to its end. Call it before letting go. */
void tracer_wind_down(struct tracer *tracer);
