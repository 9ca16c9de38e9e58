/* What /proc says about one thread. Each reader fails quietly when the thread is gone. */
#pragma once

#include <sys/types.h>

#include "common/base/buffer.h"

#define TASK_NAME_SIZE 64

struct task_stat {
    char name[TASK_NAME_SIZE];
    char state;
    uint64_t faults;
    uint64_t size;     /* of the address space */
    uint64_t cpu_time; /* nanoseconds, in steps of a clock tick */
    uint32_t cpu;
};

struct task_status {
    pid_t pid, parent, tracer;
    uint64_t caught_signals, ignored_signals; /* bit n - 1 for signal n */
    uint64_t sleeps;                          /* voluntary context switches */
};

/* All are 0 on a kernel that does not keep them. */
struct task_schedule {
    uint64_t cpu_time; /* exact nanoseconds */
    uint64_t turns;    /* on a CPU */
    uint64_t delay;    /* spent waiting for one */
};

struct task_activity {
    uint64_t turns, sleeps;
    uint64_t transfers; /* calls like read and write */
};

struct task_piece {
    uint64_t address;
    size_t size;
};

/* Opens /proc/PID/task/TID/NAME, or with a `tid` of 0, /proc/PID/NAME. -1 on failure. */
int task_open(pid_t pid, pid_t tid, const char *name);
/* The thread's memory, for reading and writing. */
int task_open_memory(pid_t tid);
/* Neither wakes the thread. Both stop at the first byte that cannot be read. */
size_t task_read_memory(uint32_t tid, uint64_t address, void *out, size_t size);
/* `out` gets the pieces end to end. */
void task_gather_memory(uint32_t tid, const struct task_piece *pieces, size_t count,
                        struct buffer *out);
/* Reads an open file from its start, as a string. */
bool task_read_text(int fd, char *text, size_t size);
/* The number after `label` in such a text, or 0. */
uint64_t task_field(const char *text, const char *label, int base);

bool task_parse_stat(const char *text, struct task_stat *stat);
bool task_read_stat(int fd, struct task_stat *stat);
/* From schedstat. */
struct task_schedule task_read_schedule(int fd);
bool task_read_activity(pid_t pid, pid_t tid, struct task_activity *activity);
uint64_t task_resident_pages(uint32_t pid);
bool task_read_status(pid_t tid, struct task_status *status);
