/* Picks the threads to interrupt, and turns a stopped thread into samples. */
#pragma once

#include "collect/proc/map_watch.h"
#include "collect/ptrace/handover.h"
#include "collect/ptrace/tracee.h"
#include "collect/python/reader.h"

struct sampler {
    struct handover *handover;
    struct tracee_table tracees;
    uint64_t period; /* nanoseconds of CPU time that one sample stands for */
    uint64_t ticks;
    bool paused;
    uint8_t *stack; /* NULL when no stacks are wanted */
    size_t stack_size;
    struct map_watch maps;
    struct python_reader *python; /* its own, or NULL */
    /* The files of the process that was sampled last. */
    pid_t open_pid;
    int memory_fd, stat_fd;
};

/* It starts paused. `stack_size` is 0 for samples without stacks. */
void sampler_init(struct sampler *sampler, struct handover *handover, uint64_t period,
                  size_t stack_size);
void sampler_free(struct sampler *sampler);

/* Looks at the threads, and asks every one that is running now to stop. */
void sampler_tick(struct sampler *sampler);
/*
 * Accounts for the CPU time of a stopped thread. `all_here` says that the thread is known to have
 * spent it in the system call that has just ended.
 */
void sampler_sample(struct sampler *sampler, struct tracee *tracee,
                    const struct thread_registers *registers, bool all_here);
/* Counts the CPU time for which no sample will come any more as lost. */
void sampler_settle(struct sampler *sampler, struct tracee *tracee);
void sampler_set_paused(struct sampler *sampler, bool paused);
/* Call when a process has ended or has a new program. */
void sampler_forget_process(struct sampler *sampler, pid_t pid);

/* A record about this thread, at this moment. */
struct record sampler_record(const struct tracee *tracee, enum record_type type);
