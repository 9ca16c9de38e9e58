#include "collect/ptrace/sleep_watch.h"

#include "common/base/report.h"

/* Marking costs more than a look, so it waits for a sleep that lasts. */
#define MARK_AFTER_NS 3000000

void sleep_watch_begin(struct sleep_watch *watch, struct task_schedule schedule)
{
    *watch = (struct sleep_watch){monotonic_ns(), schedule};
}

bool sleep_watch_goes_on(struct sleep_watch *watch, pid_t pid, pid_t tid,
                         struct task_schedule schedule)
{
    /* A thread that was about to sleep may have gone on instead, which only its time shows. */
    if (!schedule.turns || schedule.turns != watch->schedule.turns ||
        schedule.cpu_time != watch->schedule.cpu_time) {
        *watch = (struct sleep_watch){0};
        return false;
    }
    if (!watch->marked && monotonic_ns() - watch->since >= MARK_AFTER_NS)
        watch->marked = task_read_activity(pid, tid, &watch->activity) &&
                        watch->activity.turns == schedule.turns;
    return true;
}

uint64_t sleep_watch_start(const struct sleep_watch *watch, pid_t pid, pid_t tid, bool in_transfer)
{
    struct task_activity now;
    /* The stop is one more sleep. Anything else means that the thread had left the call. */
    bool same = watch->marked && task_read_activity(pid, tid, &now) &&
                now.sleeps == watch->activity.sleeps + 1 &&
                now.transfers <= watch->activity.transfers + in_transfer;
    return same ? watch->since : 0;
}
