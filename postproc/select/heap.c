#include "postproc/select/heap.h"

#include "postproc/profile/facts.h"

uint32_t heap_event(const struct profile *profile, const char *name)
{
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].kind == EVENT_KIND_HEAP &&
            !strcmp(profile->events.items[i].name, name))
            return i;
    return PROFILE_NONE;
}

static struct heap_history read_history(const struct profile_run *run, const char *text)
{
    char *at, *after;
    struct heap_history history = {run, (double)strtoull(text, &at, 10) / 1000};
    for (size_t i = 0; i < HEAP_HISTORY_STEPS; history.count = ++i, at = after) {
        history.heap[i] = strtoull(at, &at, 10) << 10;
        history.resident[i] = strtoull(at, &after, 10) << 10;
        if (after == at)
            break;
        history.highest = history.heap[i] > history.heap[history.highest] ? i : history.highest;
        history.most_resident = MAX_OF(history.most_resident, history.resident[i]);
    }
    return history;
}

struct heap_history heap_history_of(const struct selection *selection)
{
    struct heap_history largest = {0};
    const struct profile_run *last = NULL;
    vector_each (group, &selection->groups) {
        const struct profile_run *run = profile_run_of(selection->profile, group->owner.thread);
        const char *text = run == last ? NULL : facts_of_run(run, FACT_HEAP_HISTORY);
        last = run;
        if (!text)
            continue;
        struct heap_history history = read_history(run, text);
        if (history.count && history.heap[history.highest] > largest.heap[largest.highest])
            largest = history;
    }
    return largest;
}
