#include "collect/source/counters.h"

#include <errno.h>
#include <unistd.h>

#include "collect/source/available.h"

void counters_close(struct counters *counters)
{
    vector_each (counter, &counters->all)
        close(counter->fd);
    vector_each (fd, &counters->bell_fds)
        close(*fd);
    vector_free(&counters->bell_fds);
    vector_free(&counters->all);
    map_free(&counters->by_id);
}

bool counter_read(const struct counter *counter, struct counter_values *values)
{
    uint64_t words[5] = {0};
    ssize_t size = read(counter->fd, words, sizeof words);
    *values = (struct counter_values){words[1], words[2], words[3], words[4]};
    return size >= (ssize_t)(4 * sizeof *words);
}

static struct error *keep(struct counters *counters, struct counter counter)
{
    vector_push(&counters->all, counter);
    struct counter_values values;
    if (ioctl(counter.fd, PERF_EVENT_IOC_SET_OUTPUT, counter.ring->fd) < 0 ||
        !counter_read(&counter, &values))
        return error_errno(errno, "cannot connect an event to its buffer");
    *map_at(&counters->by_id, values.id, 0) = (uint32_t)counters->all.count - 1;
    return NULL;
}

static struct error *explain_target(const struct counters *counters, int errnum, pid_t target)
{
    if (errnum == ESRCH)
        return error_errno(errnum, "cannot attach to %ld", (long)target);
    if (target <= 0 || (errnum != EACCES && errnum != EPERM))
        return perf_system_explain(counters->system, errnum,
                                   target < 0 ? PERF_SCOPE_MACHINE : PERF_SCOPE_USER);
    return error_errno(errnum,
                       "cannot attach to %ld, which needs the same user or CAP_PERFMON, and a "
                       "process that is not set-uid",
                       (long)target);
}

static struct error *attach_bell(struct counters *counters, pid_t target,
                                 const struct cpu_ring *bell)
{
    const struct perf_system *system = counters->system;
    struct perf_attr attr = perf_plan_tracking_attr(counters->plan);
    attr.disabled = 0;
    int fd = system->open(system->context, &attr, target, (int)bell->cpu);
    if (fd < 0)
        return explain_target(counters, -fd, target);
    vector_push(&counters->bell_fds, fd);
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, bell->fd) < 0)
        return error_errno(errno, "cannot connect an event to its buffer");
    return NULL;
}

static struct error *attach_on_cpu(struct counters *counters, pid_t target, size_t index,
                                   struct counter_start start)
{
    const struct perf_system *system = counters->system;
    uint32_t cpu = counters->cpus->items[index];
    struct perf_attr attr = perf_plan_tracking_attr(counters->plan);
    attr.enable_on_exec = start.track_at_exec;
    int fd = system->open(system->context, &attr, target, (int)cpu);
    if (fd < 0)
        return explain_target(counters, -fd, target);
    TRY(keep(counters, (struct counter){fd, COUNTER_TRACKING, target,
                                        ring_set_get(counters->rings, index, true)}));
    if (counters->rings->bells.count)
        TRY(attach_bell(counters, target, &counters->rings->bells.items[index]));

    for (uint32_t i = 0; i < counters->events->count; i++) {
        struct event *event = &counters->events->items[i];
        struct event_code *code = event_code_for_cpu(event, cpu);
        if (!code)
            continue;
        bool needs_kernel = event->exclude_user && !(counters->plan->features & PERF_HAS_KERNEL);
        fd = needs_kernel ? -EACCES
                          : perf_plan_open_sampling(system, counters->plan, event, code, target,
                                                    (int)cpu, start.sample_at_exec);
        if (fd == -ESRCH || fd == -EMFILE)
            return explain_target(counters, -fd, target);
        if (fd < 0)
            return events_explain_refusal(system, counters->plan, event, -fd);
        attr = perf_plan_sampling_attr(counters->plan, event, code);
        counters->layouts[i] = perf_layout_of(&attr);
        TRY(keep(counters,
                 (struct counter){fd, i, target, ring_set_get(counters->rings, index, false)}));
    }
    return NULL;
}

struct error *counters_attach(struct counters *counters, pid_t target, struct counter_start start)
{
    for (size_t i = 0; i < counters->cpus->count; i++)
        TRY(attach_on_cpu(counters, target, i, start));
    return NULL;
}

void counters_switch(const struct counters *counters, bool tracking, bool on)
{
    vector_each (counter, &counters->all) {
        if ((counter->event == COUNTER_TRACKING) == tracking)
            ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

struct counter *counters_find(const struct counters *counters, uint64_t id)
{
    uint32_t at = map_get(&counters->by_id, id, 0);
    return at == MAP_NONE ? NULL : &counters->all.items[at];
}

/*
 * A thread's counter for one CPU counts as enabled whenever the thread runs on any, so its own two
 * times say nothing about multiplexing. The tracking counter beside it is never multiplexed, and
 * its running time is what the event could have had, but for the time that sampling was paused.
 */
void counters_read_times(const struct counters *counters, struct trc_end *end)
{
    struct counter_values tracking = {0}, values;
    vector_each (counter, &counters->all) {
        if (!counter_read(counter, &values))
            continue;
        if (counter->event == COUNTER_TRACKING) {
            tracking = values;
            continue;
        }
        struct event *event = &counters->events->items[counter->event];
        uint64_t possible = values.running;
        if (event_code_is_hardware(&event->codes.items[0]) && tracking.enabled)
            possible = (uint64_t)((double)tracking.running * (double)values.enabled /
                                  (double)tracking.enabled);
        end->running[counter->event] += values.running;
        end->enabled[counter->event] += possible;
    }
    /* The two counters are started and stopped a moment apart. */
    for (size_t i = 0; i < counters->events->count; i++)
        if (end->running[i] >= end->enabled[i] - end->enabled[i] / 50)
            end->enabled[i] = end->running[i];
}
