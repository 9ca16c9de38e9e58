/* The process images and threads of a run, by pid and tid. A zeroed table is empty. */
#pragma once

#include "collect/track/address_space.h"
#include "collect/track/code_pages.h"
#include "collect/track/jit_image.h"
#include "collect/track/proc_status.h"

struct thread {
    uint64_t key; /* changes with the name */
    uint32_t tid;
    bool ended;
    uint64_t last_seen;
    char name[TASK_NAME_SIZE];
};

/* One program image. Times are on the run's clock. */
struct process {
    struct trc_process traced;
    char command[TASK_NAME_SIZE];
    VECTOR(struct thread) threads;
    size_t running; /* threads that have not ended */
    bool leader_ended;
    uint64_t last_seen; /* of an ended process: it may be sampled on its way out */

    struct address_space space;
    const struct module *program; /* only compared, never followed */
    uint64_t trusted_at;          /* no record about it had been lost by then */
    uint64_t next_search;         /* when /proc may be asked about an address in no mapping */
    uint64_t unsure_exec_at;      /* of a COMM_EITHER that may still prove to be an exec, or 0 */

    uint64_t created;     /* CLOCK_MONOTONIC, when the collector learnt of it */
    uint64_t next_survey; /* likewise, when its libraries may be checked against all its mappings */
    bool inspected;       /* /proc has been asked for its owner, inner pid and rank */
    bool sampled;         /* so `traced` is in the trace and must not change */
    struct jit_owner owner;

    bool has_generated;                       /* a mapping of it, which may be inherited */
    struct module *generated;                 /* or NULL */
    bool knows_runtime, omits_frame_pointers; /* see runtime_omits_frame_pointers() */
    bool runs_python;
    struct code_pages pages;
    struct jit_image *jit; /* or NULL */
};

struct process_table {
    VECTOR(struct process *) all;
    struct map by_pid; /* to an index into `all` */
    struct map by_tid; /* (serial, tid) to an index into that process's threads */
    uint64_t serials, thread_keys;
};

void process_table_free(struct process_table *table);
struct process *process_table_find(const struct process_table *table, uint32_t pid);
/* The pid must not be in the table. */
struct process *process_table_add(struct process_table *table, uint32_t pid, const char *command)
    NEVER_NULL;
/* Frees the process. The last of `all` takes its place. */
void process_table_remove(struct process_table *table, struct process *process);

/* Threads move when one is added or forgotten. */
struct thread *process_find_thread(const struct process_table *table, const struct process *process,
                                   uint32_t tid);
/* Finds the thread, or adds it under the process's name. */
struct thread *process_get_thread(struct process_table *table, struct process *process,
                                  uint32_t tid) NEVER_NULL;
/* Adds the thread or brings it back to life, and names it. */
void process_start_thread(struct process_table *table, struct process *process, uint32_t tid,
                          const char *name);
void process_end_thread(struct process *process, struct thread *thread, uint64_t time);
/* Forgets the threads that ended and were last seen before `time`. */
void process_forget_threads(struct process_table *table, struct process *process, uint64_t time);

static inline bool process_has_ended(const struct process *process)
{
    return process->leader_ended && !process->running;
}
