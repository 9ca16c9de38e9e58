/* The end of a session: the trace is completed, the command awaited and its status chosen. */
#include <errno.h>
#include <sys/wait.h>

#include "collect/session/outcome.h"
#include "collect/session/session_state.h"
#include "collect/wait/waits.h"
#include "common/base/report.h"

static struct error *complete_trace(struct session *session)
{
    TRY(rotation_advance(session, UINT64_MAX));
    rotation_subtract(&session->rotation, &session->end);
    if (!session->end.time)
        session->end.time = monotonic_ns() / 1000;
    if (session->waits)
        TRY(waits_set_counting(session->waits, false));
    if (session->heap)
        TRY(heap_finish(session->heap, session->end.time * 1000, true));
    TRY(tracker_finish(session->tracker));
    if (session->ledger)
        outcome_state(&(struct outcome){session->options, &session->run, &session->end,
                                        &session->command, session_subject_has_ended(session),
                                        session->timed_out},
                      session->ledger, session->output);
    TRY(trace_output_end(session->output, &session->end));
    TRY(trace_output_publish(session->output));
    if (!session->options->quiet)
        outcome_print(session->output, session->path);
    rotation_hand_over(session);
    return NULL;
}

static struct error *close_trace(struct session *session, struct error *failure)
{
    if (session->tracker && !failure)
        failure = complete_trace(session);
    else if (session->started && !session->reader_gone)
        error_discard(trace_output_flush(session->output));
    if (failure && session->started && trace_output_stream(session->output) < 0) {
        struct error *cause = failure;
        failure = error_new("%s; what was written until then can be read", cause->message);
        error_free(cause);
    }
    waits_free(TAKE(session->waits));
    heap_free(TAKE(session->heap));
    tracker_free(session->tracker);
    ledger_free(TAKE(session->ledger));
    trace_output_free(TAKE(session->output));
    control_close(&session->control);
    return failure;
}

static void await_command(struct session *session)
{
    session->source_reaps = false;
    signals_watch_children(&session->signals, true);
    command_abandon(&session->command);
    command_poll(&session->command);
    while (command_is_running(&session->command)) {
        poll(&(struct pollfd){.fd = session->signals.fd, .events = POLLIN}, 1, -1);
        session_take_signals(session);
    }
}

struct error *session_close(struct session *session, struct error *failure, int *status)
{
    struct command *command = &session->command;
    failure = close_trace(session, failure);
    if (failure && failure->errnum == EPIPE && session->options->hang_up)
        command_forward(command, &(struct received_signal){.number = SIGHUP});
    else if (failure && session->started && command_is_running(command))
        report_note("recording has failed; %s goes on", command->name);
    await_command(session);

    bool use_command = command->pid && (!failure || session->start_failed);
    *status = use_command ? command_exit_status(command) : failure ? EXIT_COLLECTOR_FAILED : 0;
    /* A shell leaves its loop only if its child died of the Ctrl-C. */
    bool died_of_interrupt = !failure && session->interrupted && command->pid &&
                             WIFSIGNALED(command->wait_status) &&
                             WTERMSIG(command->wait_status) == SIGINT;
    session_free(session);
    if (died_of_interrupt)
        signals_die_of(SIGINT);
    return failure;
}
