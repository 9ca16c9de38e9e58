#include "collect/session/session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collect/python/names.h"
#include "collect/session/keeper.h"
#include "collect/session/namespaces.h"
#include "collect/session/run_facts.h"
#include "collect/session/session_state.h"
#include "collect/session/targets.h"
#include "collect/session/trace_name.h"
#include "collect/track/proc_status.h"
#include "collect/wait/waits.h"
#include "common/base/report.h"
#include "common/base/text.h"

#define SECOND UINT64_C(1000000000)
/* With the sources' own delay, nothing waits for more than a second. */
#define FLUSH_INTERVAL (SECOND * 85 / 100)
#define TARGET_CHECK_INTERVAL (SECOND / 11)

enum {
    OWN_SIGNALS,
    OWN_CONTROL,
    OWN_STREAM,
    OWN_DESCRIPTORS,
};

/* The record of a last fork may still be on its way at the first. */
#define CHECKS_FOR_CHILDREN 2

static bool writes_to_stdout(const struct options *options)
{
    return text_equal(options->output, "-") || text_equal(options->output, "/dev/stdout");
}

/* Otherwise the trace could get a closed standard descriptor's number, and our messages with it. */
static void fill_standard_descriptors(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    memory_close_at(&fd);
}

static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

void session_free(struct session *session)
{
    control_close(&session->control);
    keeper_finish(&session->rotation.keeper);
    memory_close_at(&session->signals.fd);
    vector_free(&session->targets);
    vector_free(&session->polled);
    arena_free(&session->storage);
    if (session->output)
        trace_output_free(session->output);
    heap_free(session->heap);
    python_names_free(session->python);
    free(session->path);
    free(session);
}

static struct error *prepare(struct session *session, struct options *options)
{
    if (writes_to_stdout(options) && isatty(STDOUT_FILENO))
        return error_usage("a trace is not for a terminal; redirect the output or use -o FILE");
    fill_standard_descriptors();
    run_facts_state_invocation(options, session->output);
    run_facts_state_tags(options, session->output);
    if (options->rotate_ns && !writes_to_stdout(options))
        TRY(keeper_start(options, &session->rotation.keeper));
    if (options->heap)
        TRY(heap_new(options, session->python, &session->heap));
    TRY(signals_take_over(&session->signals));
    if (options->command)
        TRY(command_fork(&session->command, options->command,
                         session->heap ? heap_variables(session->heap) : NULL, &session->signals,
                         writes_to_stdout(options)));
    raise_descriptor_limit();
    if (options->action == ACTION_RECORD)
        TRY(namespaces_own_proc());
    size_t forbidden = 0;
    TRY(targets_find(options, &forbidden));
    if (forbidden)
        session_warn(session, "--children leaves out %zu that this user may not sample", forbidden);
    vector_each (pid, &options->pids)
        vector_push(&session->targets, *pid);
    return NULL;
}

struct error *session_new(struct options *options, struct session **made)
{
    struct session *session = must_calloc(1, sizeof *session);
    session->options = options;
    session->job = mpi_job_from(environ);
    session->control = CONTROL_CLOSED;
    session->signals.fd = session->rotation.keeper = -1;
    session->paused = options->paused;
    session->output = trace_output_new(options);
    session->python = options->python ? python_names_new() : NULL;
    struct error *failure = prepare(session, options);
    if (failure) {
        command_abandon(&session->command);
        session_free(session);
        return failure;
    }
    *made = session;
    return NULL;
}

const struct options *session_options(const struct session *session)
{
    return session->options;
}

const struct mpi_job *session_job(const struct session *session)
{
    return &session->job;
}

struct python_names *session_python(const struct session *session)
{
    return session->python;
}

pid_t session_command_pid(const struct session *session)
{
    return session->command.pid;
}

struct trc_run session_describe_run(struct session *session)
{
    return run_facts_describe(session->options, &session->job, &session->storage);
}

/* A stream can be steered only when the shell has redirected it to a file. */
static struct error *listen_for_control(struct session *session)
{
    int stream = trace_output_stream(session->output);
    AUTO_FREE char *link = must_format("/proc/self/fd/%d", stream);
    AUTO_FREE char *path = stream >= 0 ? realpath(link, NULL)
                           : session->options->rotate_ns
                               ? control_name_of_folder(session->options->output)
                               : must_strdup(session->path);
    if (!path || text_starts_with(path, "/dev/null"))
        return session->paused ? error_usage("--paused needs a file for --control to name") : NULL;
    struct error *failure = control_listen(&session->control, path);
    if (!failure || session->paused)
        return failure;
    session_warn(session, "--control will not work: %s", failure->message);
    error_free(failure);
    return NULL;
}

struct error *session_begin(struct session *session, const struct trc_run *run,
                            const struct module_locator *locator)
{
    session->run = run_facts_with_own_events(session->options, run, &session->storage);
    TRY(trace_name_choose(session->options, run, &session->path));
    TRY(trace_output_open(session->output, session->path, &session->run));
    if (!locator)
        TRY(listen_for_control(session));
    struct tracker_config config = {.run = &session->run,
                                    .output = session->output,
                                    .locator = locator ? *locator : (struct module_locator){0},
                                    .own_rank = session->job.rank_entry,
                                    .python = session->python};
    session->tracker = tracker_new(&config);
    if (session->heap)
        heap_begin(session->heap, &session->run, session->tracker, session->output);
    if (session->options->wall)
        session->waits = waits_new((struct waits_config){
            session->tracker, session->output, &session->run, session->has_switches,
            text_equal(run->source, "ptrace"), session->python});
    return NULL;
}

/* The other end of a pipe must see it close when the command closes it. */
static void let_go_of_standard_streams(void)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
}

static struct error *start_waits(struct session *session)
{
    AUTO_VECTOR u32_vector everything = {0};
    if (session->options->whole_machine)
        proc_list_processes(&everything);
    vector_each (pid, everything.count ? &everything : &session->options->pids)
        waits_add_process(session->waits, *pid);
    return waits_set_counting(session->waits, !session->paused);
}

struct error *session_start(struct session *session)
{
    const struct options *options = session->options;
    if (options->action == ACTION_RECORD)
        session->ledger = ledger_new(options, session->output, (uint32_t)session->command.pid,
                                     text_equal(session->run.source, "ptrace"));
    /* Beside -p or -a, a command only sets the duration. */
    if (options->children && !options->whole_machine && !(options->command && options->pids.count))
        session->checks_left = CHECKS_FOR_CHILDREN;
    if (session->waits)
        TRY(start_waits(session));
    struct error *failure = command_release(&session->command);
    session->start_failed = failure != NULL;
    if (failure)
        return failure;
    if (session->command.pid)
        let_go_of_standard_streams();
    uint64_t now = monotonic_ns(), duration = session->options->duration_ns;
    session->started = true;
    session->stop_at = duration ? now + duration : 0;
    session->flush_at = now + FLUSH_INTERVAL;
    session->rotation.due = options->rotate_ns ? now + options->rotate_ns : 0;
    return trace_output_publish(session->output);
}

struct trace_output *session_output(struct session *session)
{
    return session->output;
}

struct tracker *session_tracker(struct session *session)
{
    return session->tracker;
}

struct error *session_add(struct session *session, const struct record *record)
{
    TRY(rotation_advance(session, record->time));
    if (session->heap)
        TRY(heap_advance(session->heap, record->time));
    if (session->waits)
        TRY(waits_add(session->waits, record));
    if (record->type == RECORD_SWITCH)
        return NULL;
    if (session->ledger && record->type != RECORD_SAMPLE)
        ledger_add(session->ledger, record);
    TRY(tracker_add(session->tracker, record));
    if (session->heap)
        heap_see(session->heap, record);
    if (session->ledger && record->type == RECORD_SAMPLE && !session->rotation.close_by &&
        ledger_is_news(session->ledger, record))
        ledger_add_sampled(session->ledger, record,
                           tracker_serial_of(session->tracker, record->pid));
    return NULL;
}

void session_expect_switches(struct session *session, bool expected)
{
    session->has_switches = expected;
}

struct error *session_advance(struct session *session, uint64_t time)
{
    if (session->waits)
        TRY(waits_advance(session->waits, time));
    TRY(rotation_advance(session, time));
    return session->heap ? heap_advance(session->heap, time) : NULL;
}

void session_warn(struct session *session, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    trace_output_warn(session->output, "%s", text);
}

void session_fact(struct session *session, const char *key, const char *format, ...)
{
    AUTO_FREE char *value = FORMAT_ARGUMENTS(format);
    trace_output_fact(session->output, TRC_FACT_OF_RUN, 0, key, "%s", value);
}

void session_set_end_reader(struct session *session, session_end_reader *read, void *source)
{
    session->rotation.read_end = read;
    session->rotation.source = source;
}

struct trc_end *session_end(struct session *session)
{
    return &session->end;
}

void session_take_signals(struct session *session)
{
    for (struct received_signal received; signals_next(&session->signals, &received);) {
        if (received.number == SIGCHLD)
            continue;
        session->interrupted |= received.number == SIGINT && received.from_kernel;
        if (command_is_running(&session->command))
            command_forward(&session->command, &received);
        else if (signals_asks_to_end(received.number))
            session->stopped = true;
    }
    struct command *command = &session->command;
    if (session->source_reaps || !command_has_status(command))
        return;
    if (session->ledger)
        ledger_look_at(session->ledger, (uint32_t)command->pid);
    command_poll(command);
    if (command->ended)
        session_process_ended(session, command->pid, command->wait_status);
}

static void take_request(struct session *session)
{
    enum control_request request;
    if (!control_accept(&session->control, &request))
        return;
    if (request == CONTROL_STOP)
        session->stopped = true;
    else
        session->paused = request == CONTROL_OFF;
    ledger_set_counting(session->ledger, !session->paused);
}

static void check_targets(struct session *session, uint64_t now)
{
    if (now < session->check_at)
        return;
    session->check_at = now + TARGET_CHECK_INTERVAL;
    targets_drop_ended(&session->targets);
    if (session->checks_left && session_subject_has_ended(session))
        session->checks_left = ledger_count_running(session->ledger, NULL)
                                   ? CHECKS_FOR_CHILDREN
                                   : session->checks_left - 1;
}

/* Only pipes and sockets report errors here, and they do so even while there is nothing to write.
 */
static struct error *sleep_on(struct session *session, struct pollfd *fds, size_t count,
                              uint64_t timeout_ns)
{
    vector_resize(&session->polled, OWN_DESCRIPTORS + count);
    struct pollfd *polled = session->polled.items;
    polled[OWN_SIGNALS] = (struct pollfd){.fd = session->signals.fd, .events = POLLIN};
    polled[OWN_CONTROL] = (struct pollfd){.fd = session->control.listener, .events = POLLIN};
    polled[OWN_STREAM] = (struct pollfd){.fd = trace_output_stream(session->output)};
    for (size_t i = 0; i < count; i++)
        polled[OWN_DESCRIPTORS + i] = (struct pollfd){.fd = fds[i].fd, .events = fds[i].events};
    struct timespec timeout = {(time_t)(timeout_ns / SECOND), (long)(timeout_ns % SECOND)};
    if (ppoll(polled, session->polled.count, &timeout, NULL) < 0 && errno != EINTR)
        return error_errno(errno, "cannot wait for samples");
    for (size_t i = 0; i < count; i++)
        fds[i].revents = polled[OWN_DESCRIPTORS + i].revents;

    if (polled[OWN_SIGNALS].revents)
        session_take_signals(session);
    if (polled[OWN_CONTROL].revents)
        take_request(session);
    session->reader_gone = polled[OWN_STREAM].revents & (POLLERR | POLLHUP);
    return session->reader_gone ? error_errno(EPIPE, "cannot write the trace") : NULL;
}

struct error *session_wait(struct session *session, struct pollfd *fds, size_t count,
                           uint64_t timeout_ns)
{
    if (!session->stopped)
        control_acknowledge(&session->control);
    TRY(tracker_tend(session->tracker));
    if (session->waits) {
        TRY(waits_set_counting(session->waits, !session->paused));
        TRY(waits_tend(session->waits, &timeout_ns));
    }
    if (session->heap)
        TRY(heap_tend(session->heap, session->paused, &timeout_ns));
    TRY(rotation_tend(session, &timeout_ns));
    uint64_t now = monotonic_ns();
    if (session->flush_at && now >= session->flush_at) {
        session->flush_at = now + FLUSH_INTERVAL;
        TRY(trace_output_flush(session->output));
    }
    if (session->stop_at && !session->stopped)
        timeout_ns = MIN_OF(timeout_ns, session->stop_at - MIN_OF(session->stop_at, now));
    TRY(sleep_on(session, fds, count, timeout_ns));
    now = monotonic_ns();
    check_targets(session, now);
    if (session->ledger)
        ledger_tend(session->ledger, now);
    session->timed_out = session->stop_at && now >= session->stop_at;
    session->stopped |= session->timed_out;
    return NULL;
}

bool session_is_recording(const struct session *session)
{
    return !session->stopped && (session->checks_left || !session_subject_has_ended(session)) &&
           !trace_output_totals(session->output)->full;
}

bool session_is_paused(const struct session *session)
{
    return session->paused;
}

void session_stop(struct session *session)
{
    session->stopped = true;
}

void session_leave_reaping(struct session *session)
{
    session->source_reaps = true;
    signals_watch_children(&session->signals, false);
}

void session_process_ended(struct session *session, pid_t pid, int wait_status)
{
    if (session->ledger)
        ledger_add_status(session->ledger, (uint32_t)pid, wait_status);
    if (pid != session->command.pid)
        return;
    session->command.ended = true;
    session->command.wait_status = wait_status;
}
