/*
 * The collector takes its signals from a descriptor, and ignores a closed pipe and a file size
 * limit, which then show as write errors. A launched command gets none of these changes.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "common/base/error.h"

struct signals {
    int fd;
    sigset_t taken, original_mask;
    struct sigaction original_child_action;
};

struct received_signal {
    int number;
    bool from_kernel; /* which includes the terminal, and so the whole process group has it */
    pid_t sender;
};

struct error *signals_take_over(struct signals *signals) MUST_CHECK;
/* Whether SIGCHLD comes through the descriptor. Otherwise it is left for another thread to take. */
void signals_watch_children(const struct signals *signals, bool watch);
/* For a child that is about to exec. */
void signals_restore(const struct signals *signals);
/* False when none is waiting. */
bool signals_next(const struct signals *signals, struct received_signal *received);
/* Whether the signal is one that asks a program to end. */
bool signals_asks_to_end(int number);
/* Ends this process as if the signal had not been caught. */
void signals_die_of(int number);
