/* What the kernel has counted for any process, and how it ended. Times are in nanoseconds. */
#pragma once

#include "collect/track/proc_status.h"

struct process_usage {
    uint64_t own;    /* by all its threads, the ended ones included */
    uint64_t reaped; /* by the children that it has waited for */
    uint64_t system; /* the part of both that was in the kernel, to a clock tick */
    uint32_t parent, threads;
    bool is_exiting; /* its first thread is */
    bool is_zombie;  /* no thread is left, and `wait_status` holds */
    int wait_status; /* 0 also where the caller may not see it */
    char name[TASK_NAME_SIZE];
};

/* Each returns false when the process or thread is gone, and then leaves its result alone. */
bool process_usage_read(uint32_t pid, struct process_usage *usage);
bool process_usage_of_thread(uint32_t pid, uint32_t tid, uint64_t *time);
/* Those of the caller's own children that it has waited for. */
struct process_usage process_usage_of_reaped(void);

/* The command line as shell words, cut to about `limit` bytes. The caller frees it. Or NULL. */
char *process_usage_arguments(uint32_t pid, size_t limit);

/* Appends the descendants of `pids` that it lacks, parents first, but for the collector's own. */
void process_usage_add_descendants(u32_vector *pids);

/* A descriptor that keeps the status of a process even once its parent has taken it; or -1. */
int process_watch_open(uint32_t pid);
/* False until the process has been reaped, and before Linux 6.15. */
bool process_watch_status(int watch, int *wait_status);
