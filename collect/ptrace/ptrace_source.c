#include "collect/ptrace/ptrace_source.h"

#include "collect/ptrace/tracing_thread.h"
#include "collect/unwind/arch.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "formats/trc/cut.h"

#define NS_PER_SECOND 1000000000
/* Faster than this, the threads would spend most of their time stopped. */
#define PERIOD_MIN_NS 100000
#define DELIVERY_INTERVAL_NS 20000000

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

static struct error *record(struct session *session, const struct trc_run *run,
                            struct tracing_thread *thread, struct handover *handover)
{
    if (run->stacks)
        session_fact(session, TRC_FACT_STACK_SIZE, "%zu", thread->tracer.sampler.stack_size);
    TRY(session_begin(session, run, NULL));
    vector_each (pid, &session_options(session)->pids)
        tracker_scan_process(session_tracker(session), *pid, monotonic_ns());
    tracing_thread_set_paused(thread, session_is_paused(session));
    TRY(session_start(session));
    struct pollfd wake = {.fd = handover->wake_fd, .events = POLLIN};
    while (session_is_recording(session)) {
        TRY(session_wait(session, &wake, 1, DELIVERY_INTERVAL_NS));
        tracing_thread_set_paused(thread, session_is_paused(session));
        uint64_t now = monotonic_ns();
        TRY(handover_deliver(handover, session));
        TRY(session_advance(session, now));
    }
    return NULL;
}

static struct error *trace_and_record(struct session *session, const struct trc_run *run,
                                      struct tracing_thread *thread, struct handover *handover)
{
    const u32_vector *pids = &session_options(session)->pids;
    uint32_t command = (uint32_t)session_command_pid(session);
    u32_vector only_command = {&command, 1};
    session_leave_reaping(session);
    struct error *error =
        pids->count ? tracing_thread_start(thread, pids, session_options(session)->named_pids)
                    : tracing_thread_start(thread, &only_command, 1);
    if (!error) {
        error = record(session, run, thread, handover);
        tracing_thread_stop(thread);
    }
    struct error *later = handover_deliver(handover, session);
    if (error)
        error_free(later);
    return error ? error : later;
}

struct error *ptrace_source_run(struct session *session)
{
    const struct options *options = session_options(session);
    if (!registers_supported())
        return error_new("the ptrace back end is unavailable on this architecture");
    if (options->whole_machine)
        return error_new("the ptrace back end cannot record the whole machine; name a command, or "
                         "processes with -p");
    struct trc_event event;
    TRY(choose_event(session, &event));
    struct trc_run run = session_describe_run(session);
    run.source = "ptrace";
    run.clock = TRC_CLOCK_MONOTONIC;
    run.events = &event;
    run.event_count = 1;
    run.stacks = choose_stacks(session, &run);

    CLEANUP(handover_free) struct handover handover;
    TRY(handover_init(&handover));
    struct tracing_thread thread = {0};
    struct sampler *sampler = &thread.tracer.sampler;
    /* A copy ends with its stack, and takes no more room than that. */
    size_t stack_size = options->stack_size_given ? options->stack_size : UNWIND_STACK_MAX;
    sampler_init(sampler, &handover, event.period, run.stacks ? stack_size : 0);
    sampler->python = python_reader_new(session_python(session));
    struct error *error = trace_and_record(session, &run, &thread, &handover);
    sampler_free(sampler);
    return error;
}
