#include "postproc/select/activity.h"

void activity_sum(const struct selection *selection, uint64_t from, uint64_t until, uint64_t *sums,
                  size_t count)
{
    const struct profile *profile = selection->profile;
    uint32_t event = selection_cpu_or_sort_event(selection), thread = PROFILE_NONE;
    uint64_t start = 0;
    bool is_chosen = false;
    double scale = (double)count / (double)MAX_OF(until - from, 1);
    memset(sums, 0, count * sizeof *sums);
    vector_each (sample, &profile->samples) {
        if (sample->owner.event != event)
            continue;
        if (sample->owner.thread != thread || sample->owner.labels) {
            thread = sample->owner.labels ? PROFILE_NONE : sample->owner.thread;
            is_chosen = selection_has_owner(selection, sample->owner);
            start = profile_run_of(profile, sample->owner.thread)->facts.start_time + from;
        }
        if (is_chosen && sample->time >= start)
            sums[MIN_OF((size_t)((double)(sample->time - start) * scale), count - 1)] +=
                sample->tally.weight;
    }
}
