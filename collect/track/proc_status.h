/* What /proc says about running processes and their threads. */
#pragma once

#include <sys/types.h>

#include "common/base/vector.h"

#define TASK_NAME_SIZE 64

struct proc_status {
    uint32_t pid; /* of the process, even when a thread was asked about */
    uint32_t parent_pid, inner_pid;
    uid_t uid, effective_uid;
    bool is_zombie; /* and no thread of it is left */
};

/* Each returns false when the process is gone. */
bool proc_read_status(uint32_t pid, struct proc_status *status);
bool proc_read_name(uint32_t pid, uint32_t tid, char name[TASK_NAME_SIZE]);
/* How many microseconds its CLOCK_MONOTONIC is ahead of ours, in a time namespace. */
bool proc_read_clock_offset(uint32_t pid, int64_t *offset);
bool proc_list_threads(uint32_t pid, u32_vector *tids);

/* On CLOCK_MONOTONIC, rounded down; 0 when it is unknown. */
uint64_t proc_read_start_time(uint32_t pid);
void proc_list_processes(u32_vector *pids);
