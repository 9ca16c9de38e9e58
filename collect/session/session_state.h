/* What the parts of a session share: session.c, closing.c and rotation.c. */
#pragma once

#include "collect/heap/heap.h"
#include "collect/output/trace_output.h"
#include "collect/session/command.h"
#include "collect/session/control.h"
#include "collect/session/ledger.h"
#include "collect/session/rotation.h"

struct session {
    const struct options *options;
    struct arena storage;
    struct mpi_job job;
    struct signals signals;
    struct command command;
    struct control control;
    u32_vector targets; /* the processes of -p that are still running */
    VECTOR(struct pollfd) polled;

    char *path;
    struct trc_run run;
    struct trc_end end;
    struct trace_output *output;
    struct tracker *tracker;
    struct ledger *ledger; /* NULL for an import */
    struct waits *waits;   /* NULL without --wall */
    struct heap *heap;     /* NULL without --heap */
    struct python_names *python;
    struct rotation rotation;

    uint64_t stop_at, flush_at, check_at; /* on CLOCK_MONOTONIC */
    bool started, stopped, paused, source_reaps, has_switches;
    bool start_failed, timed_out;
    unsigned checks_left; /* with --children, those that must yet find none running */
    bool interrupted;     /* by the terminal */
    bool reader_gone;
};

static inline bool session_subject_has_ended(const struct session *session)
{
    return session->command.ended || (session->options->pids.count && !session->targets.count);
}

void session_take_signals(struct session *session);
void session_free(struct session *session);
