#include "collect/source/perf_source.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collect/source/drain.h"
#include "collect/source/stack_copy.h"
#include "collect/track/proc_status.h"
#include "collect/unwind/arch.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "common/machine/machine.h"
#include "formats/trc/cut.h"

#define TICK UINT64_C(100000000)
#define HASTY_TICK UINT64_C(10000000)
#define BACKLOG_TICK UINT64_C(2000000)

enum {
    ATTACH_PASSES = 8,
    INNERMOST_FRAMES_SIZE = 512,
    PLAIN_SAMPLE_SIZE = 56,
    CHAIN_SIZE = 256,
    REGISTERS_SIZE = 288,
    DEFAULT_MLOCK_KB = 516,
};

struct perf_source {
    struct session *session;
    const struct options *options;
    const struct perf_system *system;
    struct perf_plan plan;
    struct event_list events;
    u32_vector cpus;
    struct ring_demand demand;
    struct ring_set rings;
    struct counters counters;
    struct drain drain;
    struct trc_run run;
    uint32_t rate;              /* -F, or less if that is all that the kernel allows */
    uint64_t kernel_clock_lead; /* over CLOCK_MONOTONIC, where it cannot be asked for that one */
    bool repeats;               /* threads appeared while attaching */
    bool sampling;
};

static void perf_source_free(struct perf_source *source)
{
    python_watch_free(source->drain.python);
    drain_free(&source->drain);
    counters_close(&source->counters);
    ring_set_close(&source->rings);
    event_list_free(&source->events);
    vector_free(&source->cpus);
}

static bool has(const struct perf_source *source, enum perf_feature feature)
{
    return source->plan.features & feature;
}

static bool follows_command(const struct options *options)
{
    return !options->whole_machine && !options->pids.count;
}

/* The kernel gives each user a pool, and each process its own limit on top of that. */
static uint64_t share_of_locked_pages(const struct perf_source *source, size_t page_size)
{
    const struct mpi_job *job = session_job(source->session);
    uint64_t ranks = job->local_size ? job->local_size : job->size;
    struct rlimit limit;
    if (ranks < 2 || getrlimit(RLIMIT_MEMLOCK, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
        return 0;
    long pool = perf_system_setting(source->system, "perf_event_mlock_kb", DEFAULT_MLOCK_KB);
    uint64_t pool_pages = (uint64_t)pool * 1024 / page_size * source->cpus.count;
    /* Whatever a rank maps comes out of the pool first, so later ones may find it empty. */
    uint64_t share = MAX_OF(limit.rlim_cur / page_size, pool_pages / ranks);
    return MAX_OF(share, 1);
}

static bool has_descriptors_for_bells(const struct perf_source *source)
{
    uint64_t targets = 2;
    vector_each (pid, &source->options->pids) {
        AUTO_VECTOR u32_vector tids = {0};
        proc_list_threads(*pid, &tids);
        targets += tids.count;
    }
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           targets * source->cpus.count * (source->events.count + 2) < limit.rlim_cur / 2;
}

static struct ring_demand demand_of(const struct perf_source *source)
{
    const struct perf_plan *plan = &source->plan;
    struct ring_demand demand = {
        .cpu_count = source->cpus.count,
        .page_size = source->run.page_size,
        .asked = source->options->buffer_size,
        .record_size = PLAIN_SAMPLE_SIZE + (plan->stacks ? CHAIN_SIZE : 0) +
                       (plan->stack_size ? REGISTERS_SIZE + plan->stack_size : 0),
        .locked_pages = share_of_locked_pages(source, source->run.page_size),
        .bells = has_descriptors_for_bells(source),
    };
    vector_each (event, &source->events) {
        if (!event->is_time || plan->switches) {
            demand.bytes_a_second = 0;
            break;
        }
        demand.bytes_a_second += (1000000000 / event->period + 1) * demand.record_size;
    }
    return demand;
}

/* Sets *found when the process has a thread that was not attached before. */
static struct error *attach_new_threads(struct perf_source *source, uint32_t pid, struct map *seen,
                                        bool *found)
{
    AUTO_VECTOR u32_vector tids = {0};
    proc_list_threads(pid, &tids);
    vector_each (tid, &tids) {
        uint32_t count = (uint32_t)seen->count;
        if (map_intern(seen, *tid, 0, count) != count)
            continue;
        *found = true;
        struct error *failure =
            counters_attach(&source->counters, (pid_t)*tid, (struct counter_start){0});
        if (failure && failure->errnum != ESRCH)
            return failure;
        error_free(failure);
    }
    return NULL;
}

/* A thread inherits counters only from a creator that has them, so look until none is new. */
static struct error *attach_processes(struct perf_source *source)
{
    AUTO_MAP struct map seen = {0};
    bool found = true;
    for (int pass = 0; found && pass < ATTACH_PASSES; pass++) {
        found = false;
        vector_each (pid, &source->options->pids)
            TRY(attach_new_threads(source, *pid, &seen, &found));
        source->repeats |= found && pass;
    }
    source->repeats |= source->options->pids.count > 1;
    return NULL;
}

static struct error *attach(struct perf_source *source)
{
    const struct options *options = source->options;
    source->counters = (struct counters){source->system, &source->plan, &source->events,
                                         &source->cpus, &source->rings};
    if (options->pids.count)
        return attach_processes(source);
    if (options->whole_machine)
        return counters_attach(&source->counters, -1, (struct counter_start){0});
    return counters_attach(&source->counters, session_command_pid(source->session),
                           (struct counter_start){true, !options->paused});
}

static struct error *choose_events(struct perf_source *source)
{
    long most = perf_system_setting(source->system, "perf_event_max_sample_rate", 0);
    uint32_t asked = source->options->frequency;
    source->rate = most > 0 && asked > (unsigned long)most ? (uint32_t)most : asked;
    return event_list_parse(&source->events, source->system, &source->options->events,
                            source->rate);
}

/* Frame pointers leave out the caller of a function that has none yet, and a small copy has it. */
static uint32_t size_of_copy(const struct options *options, const struct unwind_arch *arch)
{
    if (options->stacks == TRC_STACKS_FP)
        return arch && unwind_arch_chains_frames(arch) ? INNERMOST_FRAMES_SIZE : 0;
    return options->stacks ? options->stack_size : 0;
}

/* Before Linux 4.17, a switch record does not say whether the thread was preempted. */
static struct error *plan_switches(struct perf_source *source)
{
    const struct event *clock = NULL;
    vector_each (event, &source->events)
        clock = !clock && event->is_time ? event : clock;
    if (!clock)
        return error_usage("--wall needs cpu-clock or task-clock among the events");
    char *minor;
    unsigned long major = strtoul(source->run.kernel, &minor, 10);
    if (has(source, PERF_HAS_CLOCK) && major * 1000 + strtoul(minor + !!*minor, NULL, 10) >= 4017)
        source->plan.switches = clock;
    return NULL;
}

static struct error *open_everything(struct perf_source *source, bool *refused)
{
    const struct options *options = source->options;
    const struct unwind_arch *arch = unwind_arch_named(source->run.architecture);
    TRY(choose_events(source));
    source->plan = (struct perf_plan){.stacks = options->stacks,
                                      .stack_size = size_of_copy(options, arch),
                                      .register_mask = arch ? unwind_perf_mask(arch) : 0,
                                      .inherit = !options->whole_machine};
    *refused = true;
    int errnum = perf_plan_probe(&source->plan, source->system);
    if (errnum)
        return perf_system_explain(source->system, errnum,
                                   options->whole_machine ? PERF_SCOPE_MACHINE : PERF_SCOPE_USER);
    *refused = false;
    source->plan.prompt = options->python && source->plan.stack_size && has(source, PERF_HAS_CLOCK);
    if (options->wall)
        TRY(plan_switches(source));
    *refused = true;
    perf_system_online_cpus(source->system, &source->cpus);
    source->demand = demand_of(source);
    TRY(ring_set_open(&source->rings, source->system, &source->plan, &source->cpus,
                      &source->demand));
    if (source->plan.stacks == TRC_STACKS_CFI && !options->stack_size_given)
        source->plan.stack_size = stack_copy_fitting(&source->events, source->rings.sizes.samples);
    struct error *failure = attach(source);
    int cause = failure ? failure->errnum : 0;
    *refused = cause == EMFILE || (options->whole_machine && (cause == EACCES || cause == EPERM));
    return failure;
}

static void warn_of_events(struct perf_source *source)
{
    struct session *session = source->session;
    bool wants_kernel = false, uses_rate = false;
    vector_each (event, &source->events) {
        wants_kernel |= !event->exclude_kernel;
        uses_rate |= event->frequency != 0;
        if (event->only_in_kernel && (event->exclude_kernel || !has(source, PERF_HAS_KERNEL)))
            session_warn(session, "%s happens only in the kernel, so it will have no samples",
                         event->name);
        if (event->least_precision && source->plan.stack_size)
            session_warn(session,
                         "some stacks of %s will be cut, since a precise address is older than the "
                         "stack that is copied with it; leave out :p",
                         event->name);
    }
    if (wants_kernel && !has(source, PERF_HAS_KERNEL)) {
        AUTO(error)
        struct error *why = perf_system_explain(source->system, EACCES, PERF_SCOPE_KERNEL);
        session_warn(session, "sampling user code only: %s", why->message);
    }
    if (uses_rate && source->rate < source->options->frequency)
        session_warn(session,
                     "the rate is lowered from %" PRIu32 " to %" PRIu32
                     " Hz, which is kernel.perf_event_max_sample_rate",
                     source->options->frequency, source->rate);
}

static void warn_of_compromises(struct perf_source *source)
{
    struct session *session = source->session;
    warn_of_events(source);
    if (source->plan.stack_size)
        session_fact(session, TRC_FACT_STACK_SIZE, "%" PRIu32, source->plan.stack_size);
    if (source->plan.stacks != source->options->stacks)
        session_warn(session, "stacks come from frame pointers: %s",
                     source->plan.register_mask
                         ? "this kernel cannot copy stacks, which needs Linux 3.7 or later"
                         : "unwinding is unavailable on this architecture");
    /* Smaller rings are worth a warning only where they are likely to cost samples. */
    struct ring_demand unlimited = source->demand;
    unlimited.locked_pages = 0;
    uint64_t needed = unlimited.asked ? unlimited.asked : unlimited.bytes_a_second / 50;
    if (source->rings.sizes.samples < MIN_OF(needed, ring_sizes_wanted(&unlimited).samples)) {
        AUTO_BUFFER struct buffer size = {0};
        text_append_size(&size, source->rings.sizes.samples);
        session_warn(session,
                     "the sample buffers are only %s for each CPU; ulimit -l and "
                     "kernel.perf_event_mlock_kb limit them",
                     buffer_text(&size));
    }
}

static struct trc_event describe_event(const struct perf_source *source, const struct event *event)
{
    bool precise = machine_has_precise_events(source->run.architecture);
    vector_each (code, &event->codes)
        precise &= code->precision >= 2 || !code->proven;
    return (struct trc_event){
        .name = event->name,
        .flags = (precise ? TRC_EVENT_PRECISE : 0) | (event->exclude_user ? TRC_EVENT_NO_USER : 0) |
                 (event->exclude_kernel || !has(source, PERF_HAS_KERNEL) ? TRC_EVENT_NO_KERNEL : 0),
        .period = event->period,
        .frequency = event->frequency,
        .kind = event->is_time ? EVENT_KIND_CPU : EVENT_KIND_COUNT,
        .unit = event->is_time ? EVENT_UNIT_NANOSECONDS : EVENT_UNIT_COUNT,
    };
}

static struct error *begin(struct perf_source *source)
{
    struct trc_event events[TRC_EVENTS_MAX];
    for (size_t i = 0; i < source->events.count; i++)
        events[i] = describe_event(source, &source->events.items[i]);
    drain_init(&source->drain, source->session, &source->counters);
    source->drain.may_repeat = source->repeats;

    struct trc_run run = session_describe_run(source->session);
    run.source = "perf";
    run.stacks = source->plan.stacks;
    run.cpu_count = (uint32_t)source->cpus.count;
    run.events = events;
    run.event_count = source->events.count;
    if (!has(source, PERF_HAS_CLOCK)) {
        uint64_t now;
        source->kernel_clock_lead =
            drain_read_clock(&source->drain, &now) ? now - monotonic_ns() : 0;
        run.clock = TRC_CLOCK_PERF;
        run.start_time = (monotonic_ns() + source->kernel_clock_lead) / 1000;
    }
    if (source->plan.prompt)
        TRY(python_watch_start(&source->counters, &source->drain.tracking_layout,
                               unwind_arch_named(run.architecture), session_python(source->session),
                               &source->drain.python));
    else if (source->options->python)
        session_warn(
            source->session,
            "there are no Python frames, which need Linux 4.1 or later, or --backend ptrace");
    warn_of_compromises(source);
    session_expect_switches(source->session, source->plan.switches != NULL);
    return session_begin(source->session, &run, NULL);
}

static uint64_t run_clock(const struct perf_source *source)
{
    return monotonic_ns() + source->kernel_clock_lead;
}

/* Tracking starts first, so that whatever changes during the scan is replayed after it. */
static void scan_running_processes(struct perf_source *source)
{
    AUTO_VECTOR u32_vector everything = {0};
    const u32_vector *pids = &source->options->pids;
    uint64_t time = run_clock(source);
    counters_switch(&source->counters, true, true);
    if (source->options->whole_machine) {
        proc_list_processes(&everything);
        pids = &everything;
    }
    vector_each (pid, pids) {
        tracker_scan_process(session_tracker(source->session), *pid, time);
        drain_tracking(&source->drain);
    }
}

static void set_sampling(struct perf_source *source, bool on)
{
    if (source->sampling != on)
        counters_switch(&source->counters, false, on);
    source->sampling = on;
}

static uint64_t next_tick(const struct perf_source *source)
{
    if (drain_has_tracking_backlog(&source->drain) || drain_is_flooded(&source->drain))
        return BACKLOG_TICK;
    /* Before Linux 3.2 a ring's owner is not woken by the other events that write to it. */
    bool wakes = source->rings.sizes.tracking && has(source, PERF_HAS_CHAIN_FILTER);
    return wakes && !tracker_wants_haste(session_tracker(source->session)) ? TICK : HASTY_TICK;
}

static void read_end(void *context, struct trc_end *end)
{
    struct perf_source *source = context;
    end->time = run_clock(source) / 1000;
    counters_read_times(&source->counters, end);
}

static struct error *record(struct perf_source *source)
{
    struct session *session = source->session;
    AUTO_VECTOR VECTOR(struct pollfd) fds = {0};
    const struct python_watch *python = source->drain.python;
    vector_each (ring, &source->rings.rings)
        if (ring->tracking || !python)
            vector_push(&fds, (struct pollfd){.fd = ring->fd, .events = POLLIN});
    if (python)
        vector_push(&fds, (struct pollfd){.fd = python_watch_alarm(python), .events = POLLIN});
    vector_each (bell, &source->rings.bells)
        vector_push(&fds, (struct pollfd){.fd = bell->fd, .events = POLLIN});
    if (follows_command(source->options)) {
        source->sampling = !source->options->paused;
    } else {
        scan_running_processes(source);
        set_sampling(source, !source->options->paused);
    }
    session_set_end_reader(session, read_end, source);
    TRY(session_start(session));
    while (session_is_recording(session)) {
        TRY(session_wait(session, fds.items, fds.count, next_tick(source)));
        set_sampling(source, !session_is_paused(session) && session_is_recording(session));
        if (python)
            python_watch_reset_alarm(python);
        TRY(drain_ready(&source->drain));
    }
    return NULL;
}

static struct error *finish(struct perf_source *source)
{
    set_sampling(source, false);
    counters_switch(&source->counters, true, false);
    read_end(source, session_end(source->session));

    AUTO_VECTOR u32_vector online = {0};
    perf_system_online_cpus(source->system, &online);
    if (online.count > source->cpus.count)
        session_warn(source->session, "CPUs that came online during the run were not sampled");
    return drain_all(&source->drain);
}

struct error *perf_source_run(struct session *session, const struct perf_system *system,
                              bool *refused)
{
    CLEANUP(perf_source_free)
    struct perf_source source = {session, session_options(session), system};
    source.run = session_describe_run(session);
    *refused = false;
    TRY(open_everything(&source, refused));
    TRY(begin(&source));
    TRY(record(&source));
    return finish(&source);
}
