/* What /proc says about one thread. Each reader fails quietly when the thread is gone. */
#pragma once

#include <sys/types.h>

#include "common/base/memory.h"

#define TASK_NAME_SIZE 64

struct task_stat {
    char name[TASK_NAME_SIZE];
    char state;
    uint64_t faults;
    uint64_t cpu_time; /* nanoseconds, in steps of a clock tick */
    uint32_t cpu;
};

struct task_status {
    pid_t pid, parent, tracer;
    uint64_t caught_signals; /* bit n - 1 for signal n */
};

/* Opens /proc/PID/task/TID/NAME, or with a `tid` of 0, /proc/PID/NAME. -1 on failure. */
int task_open(pid_t pid, pid_t tid, const char *name);
/* Reads an open file from its start, as a string. */
bool task_read_text(int fd, char *text, size_t size);

bool task_parse_stat(const char *text, struct task_stat *stat);
bool task_read_stat(int fd, struct task_stat *stat);
/* Exact nanoseconds, from schedstat. False on a kernel that does not keep them. */
bool task_read_cpu_time(int fd, uint64_t *cpu_time);
bool task_read_status(pid_t tid, struct task_status *status);
