#include "postproc/export/stacks.h"

bool stacks_weigh_equally(const struct selection *selection, uint32_t event)
{
    struct tally total = selection->events[event].total;
    uint64_t period = total.samples ? total.weight / total.samples : 0;
    vector_each (group, &selection->groups) {
        struct tallies each = selection_tallies(selection, group);
        while (group->owner.event == event && tallies_next(&each))
            if (each.tally.weight != each.tally.samples * period)
                return false;
    }
    return true;
}

size_t stacks_count_tallies(const struct selection *selection)
{
    size_t count = 0;
    vector_each (group, &selection->groups) {
        struct tallies each = selection_tallies(selection, group);
        while (tallies_next(&each))
            count++;
    }
    return count;
}

bool stacks_have_times(const struct selection *selection)
{
    vector_each (run, &selection->profile->runs)
        if (run->facts.flags & TRC_RUN_MERGED)
            return false;
    return selection->profile->has_times && selection->tree.nodes.count > 1;
}

static uint64_t time_in_run(const struct profile_run *run, uint64_t time)
{
    return time > run->facts.start_time ? time - run->facts.start_time : 0;
}

uint64_t stacks_sample_time(const struct profile *profile, const struct profile_sample *sample)
{
    return time_in_run(profile_run_of(profile, sample->owner.thread), sample->time);
}

uint64_t stacks_elapsed(const struct profile *profile)
{
    uint64_t longest = 0;
    vector_each (run, &profile->runs)
        longest = MAX_OF(longest, time_in_run(run, run->end_time));
    return longest;
}
