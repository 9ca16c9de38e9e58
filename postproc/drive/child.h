/*
 * Starting another program and waiting for it. While one runs, the signals that would end tprof
 * (SIGINT, SIGTERM, SIGHUP) are events instead, so that a recording can be finished first.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "common/base/error.h"
#include "common/base/vector.h"

/* The descriptors that the child gets as 0, 1 and 2. */
struct child_streams {
    int in, out, err;
};

struct child {
    pid_t pid;
    bool ended;
    int status;         /* once ended, as a shell gives it: 128 and up for a signal */
    int signal;         /* the last one that tprof got, or 0 */
    bool from_terminal; /* the child got it too */
    int signal_fd;
    sigset_t saved_mask;
};

enum child_event {
    CHILD_READABLE,
    CHILD_SIGNALLED, /* tprof was */
    CHILD_ENDED,
};

/* Starts the program at the path words[0]. Nothing is held back for it; the caller reaps it. */
struct error *child_spawn(const string_vector *words, struct child_streams streams, pid_t *pid)
    MUST_CHECK;
/* The same, with events. Every child that starts must be given to child_finish(). */
struct error *child_start(struct child *child, const string_vector *words,
                          struct child_streams streams) MUST_CHECK;
/* Waits for the next event. `fd` may be negative; what the child wrote to it precedes its end. */
enum child_event child_next_event(struct child *child, int fd);

enum child_signals {
    CHILD_PASS_SIGNALS, /* as they came, unless the terminal has sent them to both */
    CHILD_TERMINATE,    /* any of them ends the child */
};

/* Waits for the end, and lets signals act on tprof again. */
void child_finish(struct child *child, enum child_signals signals);
/* Starts and finishes a child. A signal ends it and is an error. */
struct error *child_run(const string_vector *words, struct child_streams streams, int *status)
    MUST_CHECK;
