/*
 * Notes since when a thread has been asleep, without waking it. The kernel does not tell when a
 * system call began, so this is what a timeout that is cut short is counted from.
 */
#pragma once

#include "collect/proc/task.h"

/* One for each thread. Zeroed is awake. */
struct sleep_watch {
    uint64_t since;                /* the look that found this sleep, or 0 */
    struct task_schedule schedule; /* until then; zeroed when that is not known */
    bool marked;
    struct task_activity activity; /* once marked */
};

void sleep_watch_begin(struct sleep_watch *watch, struct task_schedule schedule);
/* At a later look: whether the thread has not run since. If it has, the sleep is forgotten. */
bool sleep_watch_goes_on(struct sleep_watch *watch, pid_t pid, pid_t tid,
                         struct task_schedule schedule);
/*
 * For a stopped thread: the start of the sleep that this stop has ended, or 0 if none is known.
 * `in_transfer` says that the call is one that task_activity counts.
 */
uint64_t sleep_watch_start(const struct sleep_watch *watch, pid_t pid, pid_t tid, bool in_transfer);
