/* Picks the threads to interrupt, and turns a stopped thread into samples for the session. */
#pragma once

#include "collect/ptrace/tracee.h"
#include "collect/session/session.h"

struct sampler {
    struct session *session;
    struct tracee_table tracees;
    uint64_t period; /* nanoseconds of CPU time that one sample stands for */
    uint64_t ticks;
    bool paused;
    uint8_t *stack; /* NULL when no stacks are wanted */
    size_t stack_size;
    struct map faults_at_scan; /* by pid */
    uint64_t next_scan;
    /* The files of the process that was sampled last. */
    pid_t open_pid;
    int memory_fd, stat_fd;
};

/* `stack_size` is 0 for samples without stacks. */
void sampler_init(struct sampler *sampler, struct session *session, uint64_t period,
                  size_t stack_size);
void sampler_free(struct sampler *sampler);

/* Asks every thread that is running now to stop. */
struct error *sampler_tick(struct sampler *sampler) MUST_CHECK;
/* Accounts for the CPU time of a stopped thread. */
struct error *sampler_sample(struct sampler *sampler, struct tracee *tracee,
                             const struct thread_registers *registers) MUST_CHECK;
/* Counts the CPU time for which no sample will come any more as lost. */
struct error *sampler_settle(struct sampler *sampler, struct tracee *tracee) MUST_CHECK;
struct error *sampler_set_paused(struct sampler *sampler, bool paused) MUST_CHECK;
/* Call when a process has ended or has a new program. */
void sampler_forget_process(struct sampler *sampler, pid_t pid);

/* A record about this thread, at this moment. */
struct record sampler_record(const struct tracee *tracee, enum record_type type);
