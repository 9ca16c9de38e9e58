#include "postproc/export/stacks.h"

#include "postproc/profile/tallies.h"

static bool *find_used(const struct profile *profile, size_t count)
{
    bool *used = must_calloc(count, sizeof *used);
    vector_each (group, &profile->groups) {
        struct tallies each = tallies_of(profile, group);
        while (tallies_next(&each))
            used[each.stack] = true;
    }
    for (size_t stack = count; --stack;)
        used[stacks_parent(profile, stack)] |= used[stack];
    return used;
}

void stacks_in_preorder(const struct profile *profile, u32_vector *order)
{
    size_t count = MAX_OF(profile->stacks.count, PROFILE_STACK_FIRST);
    AUTO_FREE bool *used = find_used(profile, count);
    /* The root is nobody's child or sibling, so its index also stands for none. */
    AUTO_FREE uint32_t *first_child = must_calloc(count, sizeof *first_child);
    AUTO_FREE uint32_t *next_sibling = must_calloc(count, sizeof *next_sibling);
    for (size_t stack = count; --stack;) {
        if (!used[stack])
            continue;
        uint32_t parent = stacks_parent(profile, stack);
        next_sibling[stack] = first_child[parent];
        first_child[parent] = stack;
    }
    for (uint32_t stack = first_child[PROFILE_STACK_ROOT]; stack;) {
        vector_push(order, stack);
        uint32_t next = first_child[stack];
        for (; !next && stack; stack = stacks_parent(profile, stack))
            next = next_sibling[stack];
        stack = next;
    }
}

bool stacks_weigh_equally(const struct profile *profile, uint32_t event)
{
    struct tally total = profile->events.items[event].total;
    uint64_t period = total.samples ? total.weight / total.samples : 0;
    vector_each (group, &profile->groups) {
        struct tallies each = tallies_of(profile, group);
        while (group->event == event && tallies_next(&each))
            if (each.tally.weight != each.tally.samples * period)
                return false;
    }
    return true;
}

size_t stacks_count_tallies(const struct profile *profile)
{
    size_t count = 0;
    vector_each (group, &profile->groups) {
        struct tallies each = tallies_of(profile, group);
        while (tallies_next(&each))
            count++;
    }
    return count;
}

bool stacks_have_times(const struct profile *profile)
{
    vector_each (run, &profile->runs)
        if (run->facts.flags & TRC_RUN_MERGED)
            return false;
    return profile->samples.count > 0;
}

static uint64_t time_in_run(const struct profile_run *run, uint64_t time)
{
    return time > run->facts.start_time ? time - run->facts.start_time : 0;
}

uint64_t stacks_sample_time(const struct profile *profile, const struct profile_sample *sample)
{
    uint32_t process = profile->threads.items[sample->thread].process;
    return time_in_run(&profile->runs.items[profile->processes.items[process].run], sample->time);
}

uint64_t stacks_elapsed(const struct profile *profile)
{
    uint64_t longest = 0;
    vector_each (run, &profile->runs)
        longest = MAX_OF(longest, time_in_run(run, run->end_time));
    return longest;
}
