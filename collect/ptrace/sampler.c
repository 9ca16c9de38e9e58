#include "collect/ptrace/sampler.h"

#include "collect/ptrace/ptrace_abi.h"
#include "common/base/report.h"

/* One stop says too little about more CPU time than this, so the excess counts as lost. */
#define STANDS_FOR_MAX_NS 100000000
/* A thread that was idle at this many looks is looked at less and less often. */
#define PATIENCE 32
#define IDLE_LOOKS_PER_TICK 4
/* Reading the mappings of processes may take one part in this many of the time. */
#define SCAN_SHARE 10
#define SCAN_GAP_MAX_NS 20000000
/* Unused time is saved up to this much, since mappings come in bursts, as when a program starts. */
#define SCAN_CREDIT_NS 400000000

void sampler_init(struct sampler *sampler, struct session *session, uint64_t period,
                  size_t stack_size)
{
    *sampler = (struct sampler){.session = session,
                                .period = period,
                                .stack = stack_size ? must_malloc(stack_size) : NULL,
                                .stack_size = stack_size,
                                .memory_fd = -1,
                                .stat_fd = -1};
}

static void close_process(struct sampler *sampler)
{
    memory_close_at(&sampler->memory_fd);
    memory_close_at(&sampler->stat_fd);
    sampler->open_pid = 0;
}

void sampler_free(struct sampler *sampler)
{
    close_process(sampler);
    tracee_table_free(&sampler->tracees);
    map_free(&sampler->faults_at_scan);
    free(sampler->stack);
}

void sampler_forget_process(struct sampler *sampler, pid_t pid)
{
    map_remove(&sampler->faults_at_scan, (uint64_t)pid, 0);
    if (sampler->open_pid == pid)
        close_process(sampler);
}

struct record sampler_record(const struct tracee *tracee, enum record_type type)
{
    return (struct record){.type = type,
                           .time = monotonic_ns(),
                           .pid = (uint32_t)tracee->pid,
                           .tid = (uint32_t)tracee->tid,
                           .cpu = tracee->cpu};
}

static void look_later(struct sampler *sampler, struct tracee *tracee)
{
    uint64_t longest = MAX_OF(4, sampler->tracees.all.count / IDLE_LOOKS_PER_TICK);
    tracee->idle_looks += tracee->idle_looks < UINT32_MAX;
    uint32_t excess = tracee->idle_looks - MIN_OF(tracee->idle_looks, PATIENCE);
    /* In a crowd, patience with each new thread would cost more than the sampling. */
    if (sampler->tracees.all.count > 4 * PATIENCE)
        excess = tracee->idle_looks;
    tracee->next_look = sampler->ticks + MIN_OF(longest, UINT64_C(1) << MIN_OF(excess, 20));
    if (excess && sampler->tracees.all.count > PATIENCE)
        tracee_close_files(&sampler->tracees, tracee);
}

static struct error *look_at(struct sampler *sampler, struct tracee *tracee)
{
    struct task_stat stat;
    if (!tracee_read_stat(&sampler->tracees, tracee, &stat) || stat.state != 'R') {
        look_later(sampler, tracee);
        return NULL;
    }
    /* At once, so that the thread has the least time to fall asleep in a system call. */
    tracee->interrupted = trace(TRACE_INTERRUPT, tracee->tid, 0, 0) == 0;
    tracee->idle_looks = 0;
    tracee->cpu = stat.cpu;
    if (strcmp(stat.name, tracee->name) == 0)
        return NULL;
    memcpy(tracee->name, stat.name, sizeof tracee->name);
    struct record record = sampler_record(tracee, RECORD_COMM);
    record.comm = (struct record_comm){tracee->name, COMM_RENAME};
    return session_add(sampler->session, &record);
}

struct error *sampler_tick(struct sampler *sampler)
{
    sampler->ticks++;
    vector_each (item, &sampler->tracees.all) {
        struct tracee *tracee = *item;
        if (tracee->next_look <= sampler->ticks && !tracee->interrupted && !tracee->exiting &&
            !repair_follows_calls(&tracee->repair))
            TRY(look_at(sampler, tracee));
    }
    return NULL;
}

static uint64_t take_periods(struct sampler *sampler, struct tracee *tracee)
{
    uint64_t now = tracee_cpu_time(&sampler->tracees, tracee);
    uint64_t periods = now > tracee->accounted ? (now - tracee->accounted) / sampler->period : 0;
    tracee->accounted += periods * sampler->period;
    return periods;
}

static struct error *lose(struct sampler *sampler, const struct tracee *tracee, uint64_t count)
{
    struct record record = sampler_record(tracee, RECORD_LOSS);
    record.loss = (struct record_loss){TRC_LOSS_SAMPLES, count};
    return count ? session_add(sampler->session, &record) : NULL;
}

static void open_process(struct sampler *sampler, const struct tracee *tracee)
{
    if (sampler->open_pid == tracee->pid)
        return;
    close_process(sampler);
    sampler->open_pid = tracee->pid;
    sampler->stat_fd = task_open(tracee->pid, 0, "stat");
    if (sampler->stack)
        sampler->memory_fd = task_open(tracee->pid, tracee->tid, "mem");
}

/* Nothing reports a new mapping, but running its code takes a page fault first. */
static void refresh_mappings(struct sampler *sampler, pid_t pid)
{
    struct task_stat stat;
    uint32_t *seen = map_at(&sampler->faults_at_scan, (uint64_t)pid, 0);
    uint64_t start = monotonic_ns();
    if (*seen != MAP_NONE && start < sampler->next_scan)
        return;
    if (!task_read_stat(sampler->stat_fd, &stat) || *seen == (stat.faults & INT32_MAX))
        return;
    *seen = stat.faults & INT32_MAX;
    tracker_scan_mappings(session_tracker(sampler->session), (uint32_t)pid, start);
    uint64_t cost = SCAN_SHARE * (monotonic_ns() - start);
    uint64_t earliest = start - MIN_OF(start, SCAN_CREDIT_NS);
    sampler->next_scan = MAX_OF(sampler->next_scan, earliest) + MIN_OF(cost, SCAN_GAP_MAX_NS);
}

struct error *sampler_sample(struct sampler *sampler, struct tracee *tracee,
                             const struct thread_registers *registers)
{
    uint64_t periods = sampler->paused ? 0 : take_periods(sampler, tracee);
    if (periods == 0)
        return NULL;
    open_process(sampler, tracee);
    refresh_mappings(sampler, tracee->pid);
    struct record record = sampler_record(tracee, RECORD_SAMPLE);
    record.sample.ip = registers_get(registers, registers->set->pc);
    record.sample.period = sampler->period;
    uint64_t values[RECORD_REGISTERS_MAX];
    if (sampler->stack) {
        ssize_t got = pread(sampler->memory_fd, sampler->stack, sampler->stack_size,
                            (off_t)registers_get(registers, registers->set->sp));
        record.sample.user = registers_for_unwinding(tracee->tid, registers, values);
        record.sample.user.stack = (struct bytes){sampler->stack, (size_t)MAX_OF(got, 0)};
    }
    uint64_t kept = MIN_OF(periods, 2 + STANDS_FOR_MAX_NS / sampler->period);
    for (uint64_t i = 0; i < kept; i++)
        TRY(session_add(sampler->session, &record));
    return lose(sampler, tracee, periods - kept);
}

struct error *sampler_settle(struct sampler *sampler, struct tracee *tracee)
{
    uint64_t periods = sampler->paused ? 0 : take_periods(sampler, tracee);
    /* A thread is up to one tick and one remainder ahead of its samples at the best of times. */
    return lose(sampler, tracee, periods > 2 ? periods : 0);
}

struct error *sampler_set_paused(struct sampler *sampler, bool paused)
{
    if (paused == sampler->paused)
        return NULL;
    vector_each (tracee, &sampler->tracees.all) {
        TRY(sampler_settle(sampler, *tracee));
        (*tracee)->accounted = tracee_cpu_time(&sampler->tracees, *tracee);
    }
    sampler->paused = paused;
    return NULL;
}
