/* What the parts of the tracker share. Private to this folder. */
#pragma once

#include "collect/track/kernel_space.h"
#include "collect/track/process.h"
#include "collect/track/splice.h"
#include "collect/unwind/unwind.h"

struct exiting_thread {
    uint32_t pid, tid;
};

struct tracker {
    struct tracker_config config;
    bool live;
    struct process_table processes;
    struct module_table modules;
    struct kernel_space kernel;
    uint64_t mapping_keys;

    /* On the run's clock. */
    uint64_t time;          /* of the latest record */
    uint64_t doubted_until; /* records were lost up to here */
    uint64_t buried_at;
    size_t exits;                            /* since then */
    VECTOR(struct exiting_thread) last_exit; /* by CPU */

    /* On CLOCK_MONOTONIC. */
    uint64_t now, saved_at, checked_at;
    uint64_t hurry_until;
    uint32_t round;
    u32_vector newcomers; /* pids that wait to be inspected or to write a perf map */
    struct map saved_modules;
    struct map confirmed; /* (process serial, mapping key) to the round of its last check */
    struct process_memory memory;

    const struct unwind_arch *arch;
    struct unwinder *unwinder;
    struct splicer *splicer;  /* NULL without --python */
    struct trc_frame *frames; /* room for TRC_DEPTH_MAX */
};

struct process *tracker_add_process(struct tracker *tracker, uint32_t pid, const char *command)
    NEVER_NULL;
/* Whether the collector can read the run's clock, which is then CLOCK_MONOTONIC. */
static inline bool tracker_is_timed(const struct tracker *tracker)
{
    return tracker->live && tracker->config.run->clock == TRC_CLOCK_MONOTONIC;
}

/* Has the process looked at soon, and keeps the records coming meanwhile. */
void tracker_welcome(struct tracker *tracker, const struct process *process);
/* Learns the owner, inner pid and rank, once. */
void tracker_inspect(struct tracker *tracker, struct process *process);
