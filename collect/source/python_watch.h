/*
 * Reads Python's frames at the moment of each sample. A thread on each CPU is woken by the sample,
 * and so takes that CPU from the sampled thread, whose frames then stand still.
 */
#pragma once

#include "collect/python/reader.h"
#include "collect/source/counters.h"
#include "collect/unwind/arch.h"

struct python_watch;

/* The counters must not change any more. Only its threads may wait on the rings of samples. */
struct error *python_watch_start(const struct counters *counters,
                                 const struct perf_layout *tracking, const struct unwind_arch *arch,
                                 struct python_names *names, struct python_watch **made) MUST_CHECK;
/* Accepts NULL. */
void python_watch_free(struct python_watch *watch);

/* Readable when a ring should be drained. */
int python_watch_alarm(const struct python_watch *watch);
void python_watch_reset_alarm(const struct python_watch *watch);

/* For a ring's samples in their order. The frames last until the next call. */
struct python_stack python_watch_take(struct python_watch *watch, const struct cpu_ring *ring,
                                      const struct record *sample);
