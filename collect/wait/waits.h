/*
 * --wall: accounts for the time that threads spend off a CPU, without ever waking one.
 *
 * How long a wait lasts comes from the kernel's switch records, or where there are none from its
 * counts in /proc. Where and why it happens comes from a glimpse of the thread at a tick.
 *
 * Each part calls only later ones: waits, switches, polling, waiter, cause, glimpse, kernel_frames.
 */
#pragma once

#include "collect/track/tracker.h"

struct waits_config {
    struct tracker *tracker;
    struct trace_output *output;
    const struct trc_run *run; /* its first event of each kind counts */
    bool has_switches;         /* RECORD_SWITCH will come */
    bool reads_mappings;       /* RECORD_MMAP will not */
    struct python_names *python;
};

struct waits *waits_new(struct waits_config config) NEVER_NULL;
void waits_free(struct waits *waits);

/* Follows the threads that a process has now. */
void waits_add_process(struct waits *waits, uint32_t pid);
/* Takes every record, before the tracker does. */
struct error *waits_add(struct waits *waits, const struct record *record) MUST_CHECK;
/* No record from before `time` is still to come. */
struct error *waits_advance(struct waits *waits, uint64_t time) MUST_CHECK;
/* Looks at the threads if a tick is due, and lowers *timeout to the next one. */
struct error *waits_tend(struct waits *waits, uint64_t *timeout) MUST_CHECK;
/* Turning it off writes all the time that is still owed. It starts off. */
struct error *waits_set_counting(struct waits *waits, bool on) MUST_CHECK;
