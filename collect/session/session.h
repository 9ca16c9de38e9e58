/*
 * One recording, whatever its source. The session owns the output and its limits, the tracker,
 * signals, --control, the launched command and the closing line. main() makes it, hands it to a
 * source, and closes it. A source goes:
 *
 *     attach to session_command_pid(), or to options->pids
 *     struct trc_run run = session_describe_run(session);   then set source, events, clock, stacks
 *     TRY(session_begin(session, &run, NULL));
 *     TRY(session_start(session));
 *     while (session_is_recording(session)) {
 *         TRY(session_wait(session, fds, count, timeout));
 *         follow session_is_paused(), and TRY(session_add(session, &record)) for each record
 *     }
 *     hand over the last records, detach, and return
 *
 * Until session_begin() a source may give up and leave the session to another one.
 */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "collect/options/options.h"
#include "collect/track/mpi_job.h"
#include "collect/track/tracker.h"

struct session;

/* Forks the command, if there is one, and holds it before its exec. --children adds to the pids. */
struct error *session_new(struct options *options, struct session **made) MUST_CHECK;
/*
 * Completes the trace, prints the closing line, waits for the command and frees the session.
 * Consumes `failure`, the source's result, and returns the run's. `*status` is the exit status.
 */
struct error *session_close(struct session *session, struct error *failure, int *status) MUST_CHECK;

const struct options *session_options(const struct session *session);
const struct mpi_job *session_job(const struct session *session);
/* NULL without --python. */
struct python_names *session_python(const struct session *session);
/* 0 when there is no command. */
pid_t session_command_pid(const struct session *session);

/* A new run id and the facts of this machine, command and MPI job. An import overwrites them. */
struct trc_run session_describe_run(struct session *session);
/* Opens the output and copies `run`. `locator` is NULL except for imports. */
struct error *session_begin(struct session *session, const struct trc_run *run,
                            const struct module_locator *locator) MUST_CHECK;
/*
 * Lets the command exec and waits until it has, then puts the trace in its place and starts the
 * clock of -d. An import may leave this out, so that one that fails replaces nothing.
 */
struct error *session_start(struct session *session) MUST_CHECK;

struct trace_output *session_output(struct session *session);
/* Valid after session_begin(). */
struct tracker *session_tracker(struct session *session);
/* Takes records in time order. Samples past -L are dropped, and that ends the recording. */
struct error *session_add(struct session *session, const struct record *record) MUST_CHECK;
/* A warning on standard error and in every report of the run. It may precede session_begin(). */
void session_warn(struct session *session, const char *format, ...) PRINTF_LIKE(2, 3);
/* A fact about the run. One that precedes session_begin() can be read from the head of the file. */
void session_fact(struct session *session, const char *key, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* The end chunk, for a source to fill in multiplexing times. A time of 0 means now. */
struct trc_end *session_end(struct session *session);
/* Fills in the same so far, for --rotate. It is called only from session_wait(). */
typedef void session_end_reader(void *source, struct trc_end *end);
void session_set_end_reader(struct session *session, session_end_reader *read, void *source);

/*
 * Flushes when that is due, then sleeps until one of `fds` is ready, a signal (SIGCHLD included)
 * or a control request comes, or `timeout_ns` passes. Call it at least twice a second.
 */
struct error *session_wait(struct session *session, struct pollfd *fds, size_t count,
                           uint64_t timeout_ns) MUST_CHECK;
/* False once the command or every -p process has ended, or after -d, -L, Ctrl-C or `stop`. */
bool session_is_recording(const struct session *session);
/* A request to pause or resume is acknowledged at the next session_wait(). */
bool session_is_paused(const struct session *session);
void session_stop(struct session *session);

/*
 * For a source that calls waitpid() itself: after session_leave_reaping(), session_wait() does not,
 * and the source reports each wait status. If the command's never comes, session_close() waits.
 * SIGCHLD stays blocked, for the source to take.
 */
void session_leave_reaping(struct session *session);
void session_process_ended(struct session *session, pid_t pid, int wait_status);

/* For --wall. A source that gives RECORD_SWITCH says so before session_begin(). */
void session_expect_switches(struct session *session, bool expected);
/* Says that no record from before `time` is still to come. */
struct error *session_advance(struct session *session, uint64_t time) MUST_CHECK;
