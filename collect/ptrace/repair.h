/*
 * Hides the tracer from a thread's system calls.
 *
 * To a system call, a ptrace stop looks like a signal, and so does a signal that an untraced thread
 * would have ignored. The kernel restarts most calls afterwards. This restarts those that gave
 * EINTR instead, such as epoll_wait, and completes a write that came back short.
 */
#pragma once

#include "collect/ptrace/registers.h"

enum repair_phase {
    REPAIR_IDLE,
    REPAIR_RESTARTED,  /* the call will be made again, unless a handler is to run first */
    REPAIR_TO_REENTER, /* the rest of a transfer is about to start */
    REPAIR_IN_CALL,    /* and is under way */
};

/* One for each thread. Zeroed is idle. */
struct repair {
    enum repair_phase phase;
    struct thread_registers *broken; /* as the call left them */
    uint64_t first_argument;
    /* Where a handler last interrupted a call: its return there is not to be repaired. */
    uint64_t handled_sp, handled_argument;
};

void repair_free(struct repair *repair);

/* At a stop on the way back to user mode, with the signal that is to be delivered, or 0. */
void repair_at_stop(struct repair *repair, pid_t tid, const struct thread_registers *registers,
                    int signal);
/* At the stops that repair_follows_calls() asks for. */
void repair_at_system_call(struct repair *repair, pid_t tid);

/* Whether the thread must be resumed so that it stops at system calls. */
static inline bool repair_follows_calls(const struct repair *repair)
{
    return repair->phase == REPAIR_TO_REENTER || repair->phase == REPAIR_IN_CALL;
}
