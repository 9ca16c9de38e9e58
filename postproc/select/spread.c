/* aggregate_spread(): one pass over the tallies, rank by rank. */
#include "postproc/profile/sort.h"
#include "postproc/select/aggregate.h"

struct row_state {
    struct tally here; /* in the rank being summed */
    uint32_t rank;     /* one more than that rank, once the row has been seen in it */
    uint32_t ranks_seen;
};

/* Returns how many groups of the sort event belong to a numbered rank. */
static size_t sort_groups(const struct selection *selection, struct sort_item *order)
{
    size_t count = 0;
    for (uint32_t i = 0; i < selection->groups.count; i++) {
        const struct profile_group *group = &selection->groups.items[i];
        uint32_t rank = selection_rank_of(selection, group->owner.thread);
        if (group->owner.event == selection->sort_event && rank < selection->numbered_ranks)
            order[count++] = (struct sort_item){rank, i};
    }
    sort_items(order, count);
    return count;
}

static void take_rank(struct rank_spread *spread, struct row_state *state, int32_t rank)
{
    struct tally here = state->here;
    if (!state->ranks_seen++)
        spread->min = here;
    if (here.weight > spread->max.weight)
        spread->max_rank = rank;
    spread->min = (struct tally){MIN_OF(spread->min.samples, here.samples),
                                 MIN_OF(spread->min.weight, here.weight)};
    spread->max = (struct tally){MAX_OF(spread->max.samples, here.samples),
                                 MAX_OF(spread->max.weight, here.weight)};
    tally_add(&spread->sum, here);
    state->here = (struct tally){0};
}

struct rank_spread *aggregate_spread(const struct aggregate *aggregate)
{
    const struct selection *selection = aggregate_selection(aggregate);
    const struct profile *profile = selection->profile;
    size_t limit = aggregate_row_limit(aggregate);
    struct rank_spread *spreads = must_calloc(limit + 1, sizeof *spreads);
    AUTO_FREE struct row_state *states = must_calloc(limit + 1, sizeof *states);
    AUTO_FREE uint32_t *row_of = must_calloc(profile->stacks.count, sizeof *row_of);
    for (size_t i = PROFILE_STACK_FIRST; i < profile->stacks.count; i++)
        row_of[i] = aggregate_self_row(aggregate, profile->stacks.items[i].location);
    AUTO_FREE struct sort_item *order = must_calloc(selection->groups.count + 1, sizeof *order);
    size_t count = sort_groups(selection, order);

    AUTO_VECTOR u32_vector seen = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t rank = (uint32_t)order[i].key;
        struct tallies each =
            selection_tallies(selection, &selection->groups.items[order[i].value]);
        while (tallies_next(&each)) {
            __builtin_prefetch(&row_of[tallies_ahead(&each, profile->stacks.count)]);
            uint32_t row = row_of[each.stack];
            if (row == PROFILE_NONE)
                continue;
            if (states[row].rank != rank + 1)
                vector_push(&seen, row);
            states[row].rank = rank + 1;
            tally_add(&states[row].here, each.tally);
        }
        if (i + 1 < count && order[i + 1].key == rank)
            continue;
        vector_each (row, &seen)
            take_rank(&spreads[*row], &states[*row], selection->ranks.items[rank].number);
        seen.count = 0;
    }
    for (size_t row = 0; row < limit; row++) {
        if (states[row].ranks_seen < selection->numbered_ranks)
            spreads[row].min = (struct tally){0};
        if (!spreads[row].max.weight)
            spreads[row].max_rank = TRC_NO_RANK;
    }
    return spreads;
}
