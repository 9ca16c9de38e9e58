#include "postproc/profile/counter.h"

#include "postproc/profile/tallies.h"

void counter_free(struct counter *counter)
{
    vector_free(&counter->groups);
    map_free(&counter->group_index);
    vector_free(&counter->counted);
    vector_free(&counter->first_of_stack);
    map_free(&counter->others);
    buffer_free(&counter->packed);
}

uint32_t counter_group(struct counter *counter, uint32_t thread, uint32_t event, uint32_t cpu)
{
    uint32_t next = (uint32_t)counter->groups.count;
    uint32_t group = map_intern(&counter->group_index, thread, map_pair(event, cpu), next);
    if (group == next)
        vector_push(
            &counter->groups,
            (struct profile_group){.thread = thread, .event = event, .cpu = cpu, .scale = 1});
    return group;
}

void counter_add_slowly(struct counter *counter, uint32_t group, uint32_t stack, struct tally tally)
{
    if (stack >= counter->first_of_stack.count)
        vector_resize(&counter->first_of_stack, (size_t)stack + 1024);
    uint32_t next = (uint32_t)counter->counted.count, at = next;
    /* What earlier runs left in first_of_stack is never cleared: it just fails this test. */
    uint32_t *first = &counter->first_of_stack.items[stack];
    if (*first < next && counter->counted.items[*first].stack == stack)
        at = map_intern(&counter->others, group, stack, next);
    else
        *first = next;
    if (at == next)
        vector_push(&counter->counted, (struct counted){group, stack, tally});
    else
        tally_add(&counter->counted.items[at].tally, tally);
}

static void pack_group(struct counter *counter, struct profile *profile,
                       struct profile_group *group, const uint32_t *members, size_t count)
{
    if (!group->period && group->total.samples)
        group->period = group->total.weight / group->total.samples;
    counter->packed.size = 0;
    for (size_t i = 0; i < count; i++) {
        const struct counted *counted = &counter->counted.items[members[i]];
        tallies_pack(&counter->packed, counted->stack, counted->tally, group->period);
    }
    group->packed =
        (struct bytes){arena_copy(&profile->arena, counter->packed.data, counter->packed.size),
                       counter->packed.size};
}

void counter_finish(struct counter *counter, struct profile *profile, struct profile_run *run)
{
    size_t group_count = counter->groups.count;
    AUTO_FREE size_t *starts = must_calloc(group_count + 2, sizeof *starts);
    AUTO_FREE uint32_t *members = must_realloc(NULL, counter->counted.count + 1, sizeof *members);
    vector_each (counted, &counter->counted) {
        starts[counted->group + 2]++;
        tally_add(&counter->groups.items[counted->group].total, counted->tally);
    }
    for (size_t i = 2; i < group_count + 2; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < counter->counted.count; i++)
        members[starts[counter->counted.items[i].group + 1]++] = (uint32_t)i;

    run->first_group = (uint32_t)profile->groups.count;
    run->group_count = (uint32_t)group_count;
    for (size_t i = 0; i < group_count; i++) {
        struct profile_group group = counter->groups.items[i];
        group.period = run->facts.events[group.event].period;
        pack_group(counter, profile, &group, members + starts[i], starts[i + 1] - starts[i]);
        vector_push(&profile->groups, group);
    }
    counter->groups.count = counter->counted.count = 0;
    map_free(&counter->group_index);
    map_free(&counter->others);
}
