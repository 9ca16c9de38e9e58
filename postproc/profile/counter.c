#include "postproc/profile/counter.h"

#include "postproc/profile/sort.h"
#include "postproc/profile/tallies.h"

/* Past this the array would be mostly callers, and a hash table of the sampled stacks is smaller.
 */
#define BY_STACK_MAX (1u << 17)

void counter_free(struct counter *counter)
{
    vector_free(&counter->groups);
    map_free(&counter->group_index);
    vector_free(&counter->counted);
    vector_free(&counter->front.by_stack);
    vector_free(&counter->front.touched);
    slots_free(&counter->index);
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

void counter_reserve(struct counter *counter, size_t stack_limit, size_t count)
{
    vector_resize(&counter->front.by_stack, MIN_OF(stack_limit, (size_t)BY_STACK_MAX));
    vector_reserve(&counter->front.touched, count + 1);
}

void counter_add_slowly(struct counter *counter, uint32_t group, uint32_t stack, struct tally tally)
{
    uint32_t next = (uint32_t)counter->counted.count;
    uint32_t at = slots_intern(&counter->index, (struct slot){stack, group}, next);
    if (at == next)
        vector_push(&counter->counted, (struct counted){group, stack, tally});
    else
        tally_add(&counter->counted.items[at].tally, tally);
}

static void pack_first_group(struct counter *counter, struct profile_group *group)
{
    vector_each (stack, &counter->front.touched) {
        struct tally *tally = &counter->front.by_stack.items[*stack];
        tallies_pack(&counter->packed, *stack, *tally, group->period);
        tally_add(&group->total, *tally);
        *tally = (struct tally){0};
    }
    counter->front.touched.count = 0;
}

void counter_finish(struct counter *counter, struct profile *profile, struct profile_run *run)
{
    size_t count = counter->counted.count, at = 0;
    AUTO_FREE struct sort_item *order = must_realloc(NULL, count + 1, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct sort_item){counter->counted.items[i].group, i};
    sort_items(order, count);

    run->first_group = (uint32_t)profile->groups.count;
    run->group_count = (uint32_t)counter->groups.count;
    for (uint32_t i = 0; i < run->group_count; i++) {
        struct profile_group group = counter->groups.items[i];
        struct buffer *packed = &counter->packed;
        group.period = run->facts.events[group.event].period;
        packed->size = 0;
        if (!i)
            pack_first_group(counter, &group);
        for (; at < count && order[at].key == i; at++) {
            const struct counted *counted = &counter->counted.items[order[at].value];
            tallies_pack(packed, counted->stack, counted->tally, group.period);
            tally_add(&group.total, counted->tally);
        }
        group.packed =
            (struct bytes){arena_copy(&profile->arena, packed->data, packed->size), packed->size};
        vector_push(&profile->groups, group);
    }
    counter->groups.count = counter->counted.count = 0;
    map_free(&counter->group_index);
    slots_free(&counter->index);
}
