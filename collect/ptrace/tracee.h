/* The threads under trace. A zeroed table is empty. */
#pragma once

#include "collect/ptrace/repair.h"
#include "collect/ptrace/sleep_watch.h"
#include "common/base/map.h"
#include "common/base/vector.h"

struct tracee {
    pid_t pid, tid;
    char name[TASK_NAME_SIZE];
    uint32_t cpu;
    uint64_t accounted; /* the CPU time that samples have stood for so far */
    uint64_t next_look; /* the tick at which to see whether it runs */
    uint32_t idle_looks;
    bool interrupted; /* a stop has been asked for, and is yet to come */
    bool exiting;
    bool keeps_files;
    int stat_fd, schedstat_fd; /* or -1 */
    struct sleep_watch sleep;
    struct repair repair;
};

struct tracee_table {
    VECTOR(struct tracee *) all; /* in no order */
    struct map positions;
    size_t keeping_files;
};

void tracee_table_free(struct tracee_table *table);
struct tracee *tracee_find(const struct tracee_table *table, pid_t tid);
struct tracee *tracee_add(struct tracee_table *table, pid_t pid, pid_t tid) NEVER_NULL;
void tracee_remove(struct tracee_table *table, struct tracee *tracee);

/* A few busy threads keep their files in /proc open between these calls. */
bool tracee_read_stat(struct tracee_table *table, struct tracee *tracee, struct task_stat *stat);
struct task_schedule tracee_schedule(struct tracee_table *table, struct tracee *tracee);
/* Nanoseconds. Exact only while the thread is stopped. */
uint64_t tracee_cpu_time(struct tracee_table *table, struct tracee *tracee);
void tracee_close_files(struct tracee_table *table, struct tracee *tracee);
