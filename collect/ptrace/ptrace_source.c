#include "collect/ptrace/ptrace_source.h"

#include <pthread.h>
#include <signal.h>

#include "collect/ptrace/ptrace_abi.h"
#include "collect/ptrace/tracer.h"
#include "collect/unwind/arch.h"
#include "common/base/report.h"
#include "common/base/text.h"

#define NS_PER_SECOND 1000000000
/* Faster than this, the threads would spend most of their time stopped. */
#define PERIOD_MIN_NS 100000
#define SUSPEND_DELAY_NS 100000000
#define WAIT_MAX_NS 100000000

struct tracing_thread {
    struct session *session;
    sigset_t signal_mask;
    pid_t tid;
    struct error *result;
};

static bool is_clock_event(struct bytes name)
{
    AUTO_FREE char *text = must_strndup((const char *)name.data, name.size);
    return strcasecmp(text, "cpu-clock") == 0 || strcasecmp(text, "task-clock") == 0;
}

static struct error *choose_event(struct session *session, struct trc_event *event)
{
    const struct options *options = session_options(session);
    *event = (struct trc_event){
        "cpu-clock",        TRC_EVENT_NO_KERNEL, NS_PER_SECOND / options->frequency,
        options->frequency, EVENT_KIND_CPU,      EVENT_UNIT_NANOSECONDS};
    for (size_t i = 0; i < options->events.count; i++) {
        const char *text = options->events.items[i], *period = strchr(text, '@');
        struct bytes name = {(const uint8_t *)text, strcspn(text, ":@")};
        const char *modifiers = text + name.size;
        if (i > 0 || !is_clock_event(name) || memchr(modifiers, 'k', strcspn(modifiers, "@")))
            return error_new("cannot sample %s: the ptrace back end has one event, cpu-clock in "
                             "user mode; the others need perf events",
                             text);
        if (period && !text_parse_decimal(text_bytes(period + 1), &event->period))
            return error_usage("the period in '%s' is not a number of nanoseconds", text);
        if (period)
            event->frequency = 0;
        if (*text == 't' || *text == 'T')
            event->name = "task-clock";
    }
    if (event->period < PERIOD_MIN_NS) {
        event->period = PERIOD_MIN_NS;
        event->frequency = NS_PER_SECOND / PERIOD_MIN_NS;
        session_warn(session, "the rate is lowered to %d Hz, the most that ptrace can sample at",
                     NS_PER_SECOND / PERIOD_MIN_NS);
    }
    return NULL;
}

static enum trc_stacks choose_stacks(struct session *session, const struct trc_run *run)
{
    enum trc_stacks wanted = session_options(session)->stacks;
    if (wanted == TRC_STACKS_NONE)
        return wanted;
    if (!unwind_arch_named(run->architecture)) {
        session_warn(session, "unwinding is unavailable on %s, so samples have no stacks",
                     run->architecture);
        return TRC_STACKS_NONE;
    }
    if (wanted == TRC_STACKS_FP)
        session_warn(session, "ptrace gives no call chains, so stacks are unwound as with -g");
    return TRC_STACKS_CFI;
}

static struct error *attach(struct sampler *sampler)
{
    const struct options *options = session_options(sampler->session);
    if (options->pids.count == 0)
        return tracer_attach(sampler, session_command_pid(sampler->session));
    for (size_t i = 0; i < options->pids.count; i++) {
        pid_t pid = (pid_t)options->pids.items[i];
        AUTO(error) struct error *failure = tracer_attach(sampler, pid);
        /* One of --children may have ended since it was listed. */
        if (failure && (i < options->named_pids || !kill(pid, 0)))
            return TAKE(failure);
    }
    return NULL;
}

/* Ticks come at uneven intervals, so that they cannot keep step with a periodic workload. */
static uint64_t next_interval(uint64_t period, unsigned *seed)
{
    return period * 3 / 4 + (uint64_t)rand_r(seed) % 1024 * period / 2048;
}

static void block_suspension(int how)
{
    sigset_t suspension;
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    pthread_sigmask(how, &suspension, NULL);
}

/* Ctrl-Z reaches the command only through the tracer, which therefore stops a moment later. */
static void suspend_when_due(uint64_t now, uint64_t *suspend_at)
{
    sigset_t pending;
    if (sigpending(&pending) != 0 || !sigismember(&pending, SIGTSTP)) {
        *suspend_at = 0;
    } else if (!*suspend_at) {
        *suspend_at = now + SUSPEND_DELAY_NS;
    } else if (now >= *suspend_at) {
        block_suspension(SIG_UNBLOCK);
        block_suspension(SIG_BLOCK);
    }
}

static struct error *sample_until_done(struct sampler *sampler)
{
    struct session *session = sampler->session;
    uint64_t next_tick = monotonic_ns();
    uint64_t suspend_at = 0;
    unsigned seed = (unsigned)next_tick;
    while (session_is_recording(session)) {
        uint64_t now = monotonic_ns();
        TRY(sampler_set_paused(sampler, session_is_paused(session)));
        if (now >= next_tick) {
            next_tick = MAX_OF(next_tick + next_interval(sampler->period, &seed), now);
            if (sampler->paused)
                next_tick = now + WAIT_MAX_NS / 10;
            else
                TRY(sampler_tick(sampler));
            suspend_when_due(now, &suspend_at);
        }
        TRY(session_wait(session, NULL, 0, MIN_OF(next_tick - now, WAIT_MAX_NS)));
        uint64_t woke = monotonic_ns();
        TRY(tracer_handle_stops(sampler));
        /* On a slow machine, the threads must still get to run between their stops. */
        now = monotonic_ns();
        if (now - woke > sampler->period / 2)
            next_tick = MAX_OF(next_tick, now + MIN_OF(now - woke, sampler->period));
    }
    return NULL;
}

static struct error *record(struct session *session)
{
    const struct options *options = session_options(session);
    struct trc_event event;
    TRY(choose_event(session, &event));
    struct trc_run run = session_describe_run(session);
    run.source = "ptrace";
    run.clock = TRC_CLOCK_MONOTONIC;
    run.events = &event;
    run.event_count = 1;
    run.stacks = choose_stacks(session, &run);
    CLEANUP(sampler_free) struct sampler sampler;
    sampler_init(&sampler, session, event.period, run.stacks ? options->stack_size : 0);
    TRY(attach(&sampler));
    TRY(session_begin(session, &run, NULL));
    for (size_t i = 0; i < options->pids.count; i++)
        tracker_scan_process(session_tracker(session), options->pids.items[i], monotonic_ns());
    session_leave_reaping(session);
    TRY(session_start(session));
    struct error *error = sample_until_done(&sampler), *later = tracer_wind_down(&sampler);
    if (error)
        error_free(later);
    return error ? error : later;
}

static void *run_thread(void *argument)
{
    struct tracing_thread *thread = argument;
    thread->tid = (pid_t)syscall(SYS_gettid);
    pthread_sigmask(SIG_SETMASK, &thread->signal_mask, NULL);
    block_suspension(SIG_BLOCK);
    thread->result = record(thread->session);
    return NULL;
}

/*
 * PTRACE_DETACH works only on a stopped thread, and stopping a sleeping one would disturb it. The
 * kernel lets go of everything, without a stop, when the tracer ends; so a thread does the tracing.
 */
struct error *ptrace_source_run(struct session *session)
{
    const struct options *options = session_options(session);
    if (!registers_supported())
        return error_new("the ptrace back end is unavailable on this architecture");
    if (options->whole_machine)
        return error_new("the ptrace back end cannot record the whole machine; name a command, or "
                         "processes with -p");
    struct tracing_thread thread = {.session = session};
    sigset_t all;
    pthread_t handle;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &thread.signal_mask);
    int errnum = pthread_create(&handle, NULL, run_thread, &thread);
    if (errnum == 0) {
        pthread_join(handle, NULL);
        /* Joining returns a moment before the kernel has let go. */
        for (int n = 0; n < 1000 && syscall(SYS_tgkill, getpid(), thread.tid, 0) == 0; n++)
            usleep(100);
    }
    pthread_sigmask(SIG_SETMASK, &thread.signal_mask, NULL);
    return errnum ? error_errno(errnum, "cannot start the tracing thread") : thread.result;
}
