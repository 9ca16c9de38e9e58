#include "postproc/profile/counter.h"

#include "postproc/profile/tallies.h"

#define UNTIDY_MIN 256

void counter_free(struct counter *counter)
{
    for (size_t i = 0; i < counter->groups_made; i++)
        vector_free(&counter->groups.items[i].counted);
    vector_free(&counter->groups);
    map_free(&counter->index);
    vector_free(&counter->threads);
    vector_free(&counter->places);
}

void counter_clear(struct counter *counter)
{
    counter->groups.count = 0;
    map_free(&counter->index);
}

uint32_t counter_group_slowly(struct counter *counter, struct sample_owner owner)
{
    if (owner.thread >= counter->threads.count)
        vector_resize(&counter->threads, (size_t)owner.thread + 1);
    struct counter_thread *thread = &counter->threads.items[owner.thread];
    uint32_t next = (uint32_t)counter->groups.count, index = thread->first;
    if (index >= next || counter->groups.items[index].owner.thread != owner.thread)
        index = thread->first = next;
    else if (!profile_same_owner(counter->groups.items[index].owner, owner))
        index = map_intern(&counter->index, map_pair(owner.thread, owner.labels),
                           map_pair(owner.event, owner.cpu), next);
    thread->last = index;
    if (index != next)
        return index;
    if (next < counter->groups_made)
        counter->groups.count++;
    else
        vector_resize(&counter->groups, ++counter->groups_made);
    struct counter_group *group = &counter->groups.items[index];
    group->owner = owner;
    group->counted.count = group->tidy_count = 0;
    return index;
}

void counter_tidy(struct counter *counter, struct counter_group *group)
{
    size_t count = group->counted.count;
    group->counted.count = 0;
    for (size_t i = 0; i < count; i++)
        counter_add(counter, group, group->counted.items[i].stack, group->counted.items[i].tally);
    group->tidy_count = group->counted.count;
}

void counter_tidy_if_grown(struct counter *counter, struct counter_group *group)
{
    if (group->counted.count > 2 * group->tidy_count + UNTIDY_MIN)
        counter_tidy(counter, group);
}

void counter_tidy_grown(struct counter *counter)
{
    vector_each (group, &counter->groups)
        counter_tidy_if_grown(counter, group);
}

static struct tally pack(const struct counter_group *group, uint64_t period, struct buffer *out)
{
    struct tally total = {0};
    buffer_reserve(out, group->counted.count * sizeof(uint32_t));
    vector_each (counted, &group->counted) {
        tallies_pack(out, counted->stack, counted->tally, period);
        tally_add(&total, counted->tally);
    }
    return total;
}

struct profile_group counter_pack(const struct counter_group *group,
                                  const struct counter_group *more, uint64_t period,
                                  struct arena *arena)
{
    AUTO_BUFFER struct buffer bytes = {0};
    struct tally total = pack(group, period, &bytes);
    if (more)
        tally_add(&total, pack(more, period, &bytes));
    struct bytes packed = {arena_copy(arena, bytes.data, bytes.size), bytes.size};
    return (struct profile_group){group->owner, total, packed, period, 1};
}
