#include "collect/track/tracker_state.h"

#include <unistd.h>

#include "collect/track/mpi_job.h"
#include "common/base/report.h"

/* How long a new process, or one that starts to generate code, is followed closely. */
#define NEWCOMER_FOR UINT64_C(100000000)
/* How long a record may have waited in its ring. */
#define RECORD_DELAY_MAX UINT64_C(1000000000)

void tracker_welcome(struct tracker *tracker, const struct process *process)
{
    vector_push(&tracker->newcomers, process->traced.pid);
    tracker->hurry_until = MAX_OF(tracker->hurry_until, monotonic_ns() + NEWCOMER_FOR);
}

struct process *tracker_add_process(struct tracker *tracker, uint32_t pid, const char *command)
{
    struct process *process = process_table_add(&tracker->processes, pid, command);
    process->trusted_at = tracker->time;
    if (!tracker->live)
        return process;
    process->created = monotonic_ns();
    uint64_t began = tracker->config.run->clock == TRC_CLOCK_MONOTONIC
                         ? MIN_OF(process->created, tracker->time)
                         : process->created - MIN_OF(process->created, RECORD_DELAY_MAX);
    process->owner = (struct jit_owner){pid, pid, getuid(), geteuid(), began};
    tracker_welcome(tracker, process);
    return process;
}

void tracker_inspect(struct tracker *tracker, struct process *process)
{
    uint32_t pid = process->traced.pid;
    struct proc_status status;
    if (process->inspected)
        return;
    process->inspected = true;
    if (!pid || !proc_read_status(pid, &status))
        return;
    process->owner.inner_pid = status.inner_pid;
    process->owner.uid = status.uid;
    process->owner.effective_uid = status.effective_uid;
    process->traced.inner_pid = status.inner_pid;
    if (!process->traced.parent_pid)
        process->traced.parent_pid = status.parent_pid;
    int32_t rank = mpi_job_rank_of(pid, tracker->config.own_rank);
    if (rank != TRC_NO_RANK)
        process->traced.rank = rank;
}
