/*
 * Hides the tracer from a thread's system calls.
 *
 * To a system call, a ptrace stop looks like a signal, and so does a signal that an untraced thread
 * would have ignored. The kernel restarts most calls afterwards. Of the others, one that gave EINTR
 * is made again and ended when its timeout is due, and one with bytes left goes on in a detour.
 *
 * Between any two steps the thread is in a state that is right without a tracer. While there is
 * one, it ends each detour before the next signal, so that no handler sees it.
 */
#pragma once

#include "collect/ptrace/remainder.h"
#include "collect/ptrace/sleep_watch.h"

enum repair_phase {
    REPAIR_IDLE,
    REPAIR_TO_ENTER, /* the call is about to be made again */
    REPAIR_IN_CALL,
    REPAIR_RETURNED, /* it has ended, and a signal that cut it once more may be next */
};

/* One for each thread. Zeroed is idle. */
struct repair {
    enum repair_phase phase;
    struct thread_registers *broken; /* as the call left them, with its result so far */
    uint64_t number, first_argument;
    uint64_t first_step; /* the result after which the detour makes a second call, or 0 */
    uint64_t deadline;   /* when the call times out, or 0 */
    int timeout_result;
    /* Where a handler last interrupted a call: its return there is not to be repaired. */
    uint64_t handled_sp, handled_argument;
};

/* A stop on the way back to user mode. */
struct repair_stop {
    pid_t pid, tid;
    int signal; /* that is to be delivered, or 0 */
    const struct sleep_watch *sleep;
};

void repair_free(struct repair *repair);

/*
 * Both leave the program's own state in `registers`. The first is false when a call needed a detour
 * and could not have one. The second is for the stops that repair_follows_calls() asks for.
 */
bool repair_at_stop(struct repair *repair, const struct repair_stop *stop,
                    struct thread_registers *registers);
void repair_at_system_call(struct repair *repair, pid_t tid, struct thread_registers *registers);

/* Whether the thread must be resumed so that it stops at system calls. */
static inline bool repair_follows_calls(const struct repair *repair)
{
    return repair->phase == REPAIR_TO_ENTER || repair->phase == REPAIR_IN_CALL;
}

/* When the thread must be interrupted, to give its call the timeout that is due. */
static inline uint64_t repair_due_at(const struct repair *repair)
{
    return repair->phase == REPAIR_IN_CALL && repair->deadline ? repair->deadline : UINT64_MAX;
}
