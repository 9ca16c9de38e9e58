#include "collect/ptrace/sampler.h"

#include "collect/ptrace/frame_chain.h"
#include "collect/ptrace/ptrace_abi.h"
#include "common/base/report.h"

/* One stop says too little about more CPU time than this, so the excess counts as lost. */
#define STANDS_FOR_MAX_NS 100000000
/* A thread that was idle at this many looks is looked at less and less often. */
#define PATIENCE 32
#define IDLE_LOOKS_PER_TICK 4

void sampler_init(struct sampler *sampler, struct handover *handover, uint64_t period,
                  size_t stack_size)
{
    *sampler = (struct sampler){.handover = handover,
                                .period = period,
                                .paused = true,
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
    map_watch_free(&sampler->maps);
    python_reader_free(sampler->python);
    free(sampler->stack);
}

void sampler_forget_process(struct sampler *sampler, pid_t pid)
{
    map_watch_forget(&sampler->maps, pid);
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

/* A thread that has not had a turn since it was found asleep has nothing to account for. */
static bool is_running(struct sampler *sampler, struct tracee *tracee, struct task_stat *stat)
{
    struct task_schedule schedule = {0};
    if (tracee->sleep.since) {
        schedule = tracee_schedule(&sampler->tracees, tracee);
        if (sleep_watch_goes_on(&tracee->sleep, tracee->pid, tracee->tid, schedule))
            return false;
    }
    if (!tracee_read_stat(&sampler->tracees, tracee, stat))
        return false;
    if (stat->state == 'R')
        return true;
    /* The schedule must be from before the state, or the thread may be awake with it. */
    sleep_watch_begin(&tracee->sleep, schedule);
    return false;
}

static void look_at(struct sampler *sampler, struct tracee *tracee)
{
    struct task_stat stat;
    if (!is_running(sampler, tracee, &stat)) {
        look_later(sampler, tracee);
        return;
    }
    /* At once, so that the thread has the least time to fall asleep in a system call. */
    tracee->interrupted = trace(TRACE_INTERRUPT, tracee->tid, 0, 0) == 0;
    tracee->idle_looks = 0;
    tracee->cpu = stat.cpu;
    if (strcmp(stat.name, tracee->name) == 0)
        return;
    memcpy(tracee->name, stat.name, sizeof tracee->name);
    struct record record = sampler_record(tracee, RECORD_COMM);
    record.comm = (struct record_comm){tracee->name, COMM_RENAME};
    handover_record(sampler->handover, &record);
}

void sampler_tick(struct sampler *sampler)
{
    sampler->ticks++;
    vector_each (item, &sampler->tracees.all) {
        struct tracee *tracee = *item;
        if (tracee->next_look <= sampler->ticks && !tracee->interrupted && !tracee->exiting &&
            !repair_follows_calls(&tracee->repair))
            look_at(sampler, tracee);
    }
}

static uint64_t periods_owed(struct sampler *sampler, struct tracee *tracee)
{
    uint64_t now = sampler->paused ? 0 : tracee_cpu_time(&sampler->tracees, tracee);
    return now > tracee->accounted ? (now - tracee->accounted) / sampler->period : 0;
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

/*
 * A sample is taken only with the mappings of its own moment. Where those cost too much to read,
 * this is false, and a later sample stands for the time.
 */
static bool refresh_mappings(struct sampler *sampler, const struct record *sample, uint64_t periods)
{
    pid_t pid = (pid_t)sample->pid, tid = (pid_t)sample->tid;
    struct task_stat stat = {0};
    task_read_stat(sampler->stat_fd, &stat);
    enum map_state state = map_watch_check(&sampler->maps, pid, tid, &stat, sample->sample.ip);
    if (state == MAPS_TOO_COSTLY && periods * sampler->period < STANDS_FOR_MAX_NS / 2)
        return false;
    if (state != MAPS_CURRENT)
        handover_mappings(sampler->handover, sample,
                          map_watch_read(&sampler->maps, pid, tid, &stat));
    return true;
}

void sampler_sample(struct sampler *sampler, struct tracee *tracee,
                    const struct thread_registers *registers, bool all_here)
{
    uint64_t periods = periods_owed(sampler, tracee), kept = 0;
    if (periods && handover_has_room(sampler->handover)) {
        struct record record = sampler_record(tracee, RECORD_SAMPLE);
        record.sample.ip = registers_get(registers, registers->set->pc);
        record.sample.period = sampler->period;
        open_process(sampler, tracee);
        if (!refresh_mappings(sampler, &record, periods))
            return;
        uint64_t values[RECORD_REGISTERS_MAX], chain[FRAME_CHAIN_MAX];
        if (sampler->stack) {
            ssize_t got = pread(sampler->memory_fd, sampler->stack, sampler->stack_size,
                                (off_t)registers_get(registers, registers->set->sp));
            record.sample.user = registers_for_unwinding(tracee->tid, registers, values);
            record.sample.user.stack = (struct bytes){sampler->stack, (size_t)MAX_OF(got, 0)};
            record.sample.python = python_read(sampler->python, record.pid, record.tid);
            record.sample.chain = chain;
            record.sample.chain_count =
                frame_chain_read(&record.sample.user, sampler->memory_fd, chain);
        }
        kept = all_here ? periods : MIN_OF(periods, 2 + STANDS_FOR_MAX_NS / sampler->period);
        handover_sample(sampler->handover, &record, kept);
    }
    tracee->accounted += periods * sampler->period;
    handover_loss(sampler->handover, periods - kept);
}

void sampler_settle(struct sampler *sampler, struct tracee *tracee)
{
    uint64_t periods = periods_owed(sampler, tracee);
    tracee->accounted += periods * sampler->period;
    /* A thread is up to one tick and one remainder ahead of its samples at the best of times. */
    handover_loss(sampler->handover, periods > 2 ? periods : 0);
}

void sampler_set_paused(struct sampler *sampler, bool paused)
{
    vector_each (tracee, &sampler->tracees.all) {
        sampler_settle(sampler, *tracee);
        (*tracee)->accounted = tracee_cpu_time(&sampler->tracees, *tracee);
    }
    sampler->paused = paused;
}
