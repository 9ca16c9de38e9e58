#include "postproc/select/idleness.h"

#include "common/base/text.h"
#include "formats/trc/wait.h"
#include "postproc/profile/own_code.h"

/* A thread is dormant when it runs for this much less than the busiest, and than it waits. */
#define DORMANT_BELOW_BUSIEST 50
#define DORMANT_BELOW_LIFE 500
/* A frame that has between these shares of a thread's samples is a part of its work. */
#define BRANCH_SHARE_MIN 0.2
#define BRANCH_SHARE_MAX 0.85
#define SAMPLES_NEEDED 15

struct thread_time {
    uint64_t cpu, waited;
    u32_vector cpu_groups;
};

struct idleness {
    const struct profile *profile;
    struct thread_time *threads;
    uint64_t busiest;
    uint32_t counted;   /* the thread that `samples` is of */
    struct map samples; /* from a stack to those taken in or under it */
};

/* Filters narrow what is shown, and not what a thread was doing. */
struct idleness *idleness_new(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    uint32_t cpu = profile_event_of_kind(profile, EVENT_KIND_CPU);
    struct idleness *idleness = must_calloc(1, sizeof *idleness);
    *idleness =
        (struct idleness){profile, must_calloc(profile->threads.count, sizeof *idleness->threads),
                          .counted = PROFILE_NONE};
    for (uint32_t i = 0; i < profile->groups.count; i++) {
        const struct profile_group *group = &profile->groups.items[i];
        struct thread_time *thread = &idleness->threads[group->owner.thread];
        if (profile->events.items[group->owner.event].kind == EVENT_KIND_WAIT)
            thread->waited += group->total.weight;
        if (group->owner.event != cpu)
            continue;
        thread->cpu += group->total.weight;
        vector_push(&thread->cpu_groups, i);
        idleness->busiest = MAX_OF(idleness->busiest, thread->cpu);
    }
    return idleness;
}

void idleness_free(struct idleness *idleness)
{
    for (size_t i = 0; i < idleness->profile->threads.count; i++)
        vector_free(&idleness->threads[i].cpu_groups);
    free(idleness->threads);
    map_free(&idleness->samples);
    free(idleness);
}

static double samples_under(const struct idleness *idleness, uint32_t stack)
{
    uint32_t samples = map_get(&idleness->samples, stack, 0);
    return samples == MAP_NONE ? 0 : samples;
}

static const struct profile_location *location_of(const struct profile *profile, uint32_t stack)
{
    return &profile->locations.items[profile->stacks.items[stack].location];
}

static void count_samples(struct idleness *idleness, uint32_t thread)
{
    const struct profile *profile = idleness->profile;
    idleness->counted = thread;
    map_clear(&idleness->samples);
    vector_each (group, &idleness->threads[thread].cpu_groups) {
        for (struct tallies each = tallies_of(&profile->groups.items[*group], NULL);
             tallies_next(&each);) {
            if (location_of(profile, each.stack)->module == PROFILE_NO_MAPPING)
                continue;
            for (uint32_t stack = each.stack; stack != PROFILE_STACK_CUT;
                 stack = profile->stacks.items[stack].parent) {
                *map_at(&idleness->samples, stack, 0) = (uint32_t)MIN_OF(
                    samples_under(idleness, stack) + (double)each.tally.samples, MAP_NONE - 1);
                if (stack == PROFILE_STACK_ROOT)
                    break;
            }
        }
    }
}

/*
 * A loop waits for its next job at its trunk, above all of its work. A wait in the midst of work
 * lies under a call that has some of the thread's samples, and not all.
 */
static bool is_under_work(struct idleness *idleness, uint32_t thread, uint32_t stack)
{
    const struct profile *profile = idleness->profile;
    if (idleness->counted != thread)
        count_samples(idleness, thread);
    while (stack >= PROFILE_STACK_FIRST &&
           !own_code_has_module(&profile->modules.items[location_of(profile, stack)->module]))
        stack = profile->stacks.items[stack].parent;
    double waiting = samples_under(idleness, stack);
    double all = samples_under(idleness, PROFILE_STACK_ROOT) - waiting;
    for (; all >= SAMPLES_NEEDED && stack >= PROFILE_STACK_FIRST;
         stack = profile->stacks.items[stack].parent) {
        double share = (samples_under(idleness, stack) - waiting) / all;
        if (share >= BRANCH_SHARE_MIN && share <= BRANCH_SHARE_MAX)
            return true;
    }
    return false;
}

bool idleness_of(struct idleness *idleness, const struct profile_group *group, uint32_t stack)
{
    const struct profile *profile = idleness->profile;
    const struct thread_time *thread = &idleness->threads[group->owner.thread];
    enum trc_reason reason =
        trc_reason_named(profile_label(profile, group->owner.labels, TRC_LABEL_REASON));
    const char *call = profile_label(profile, group->owner.labels, TRC_LABEL_CALL);
    bool is_futex = text_equal(call, "futex");
    if (reason == TRC_REASON_DISK || reason == TRC_REASON_FAULT || reason == TRC_REASON_PREEMPTED ||
        (reason == TRC_REASON_LOCK && !is_futex))
        return false;
    if (thread->cpu * DORMANT_BELOW_BUSIEST < idleness->busiest &&
        thread->cpu * DORMANT_BELOW_LIFE < thread->waited)
        return true;
    bool may_await_work = is_futex || reason == TRC_REASON_POLL || reason == TRC_REASON_CHILD ||
                          (call && (text_starts_with(call, "accept") ||
                                    text_starts_with(call, "rt_sig") || text_equal(call, "pause")));
    return may_await_work && !is_under_work(idleness, group->owner.thread, stack);
}
