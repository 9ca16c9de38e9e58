/*
 * Tells whether the mappings that were last read for a process still hold. Nothing reports a new
 * mapping to a tracer, but it shows in the process's size or page faults, or in
 * /proc/PID/map_files.
 */
#pragma once

#include "collect/proc/task.h"
#include "common/base/buffer.h"
#include "common/base/map.h"
#include "common/base/vector.h"

struct code_range {
    uint64_t start, end;
    uint64_t path_hash; /* 0 when no file is mapped */
};

struct watched_process {
    pid_t pid;
    uint64_t faults, size;
    VECTOR(struct code_range) code;
};

/* A zeroed watch knows no process. */
struct map_watch {
    VECTOR(struct watched_process) processes;
    struct map positions;
    struct buffer text;
    uint64_t affordable_at;
};

enum map_state {
    MAPS_CURRENT,
    MAPS_CHANGED,   /* or may have */
    MAPS_TOO_COSTLY /* changed, and reading them has taken its share of the time for now */
};

void map_watch_free(struct map_watch *watch);
void map_watch_forget(struct map_watch *watch, pid_t pid);

/* For a thread that is stopped at `pc`. `stat` is that of its whole process. */
enum map_state map_watch_check(const struct map_watch *watch, pid_t pid, pid_t tid,
                               const struct task_stat *stat, uint64_t pc);
/* The text of /proc/PID/maps, until the next call. Empty when it cannot be read. */
struct bytes map_watch_read(struct map_watch *watch, pid_t pid, pid_t tid,
                            const struct task_stat *stat);
