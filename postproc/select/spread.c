/* One pass over the tallies, lane by lane, where a lane is a rank or a thread. */
#include "postproc/select/spread.h"

#include "postproc/profile/sort.h"

/* What a stack's samples add to. */
struct target {
    uint32_t parent, self_row;
    /* The rows whose outermost place on the stack is its own location. One is kept in place. */
    uint32_t outermost, count;
};

struct row_state {
    struct tally here; /* in the lane being summed */
    uint32_t lanes_seen;
};

struct measure {
    struct spread *spreads;
    struct row_state *states;
    u32_vector seen;
};

struct spreading {
    struct target *targets; /* by stack */
    u32_vector outermost;
    struct tally *below; /* by stack: the lane's samples under it */
    VECTOR(struct sort_item) callers;
    struct measure self, total;
};

static void find_targets(const struct aggregate *aggregate, struct spreading *spreading)
{
    const struct selection *selection = aggregate_selection(aggregate);
    AUTO_FREE uint32_t *open_until =
        must_calloc(aggregate_row_limit(aggregate), sizeof *open_until);
    for (uint32_t node = 1; node < selection->tree.nodes.count; node++) {
        struct call_node at = selection->tree.nodes.items[node];
        if (at.location == PROFILE_NONE)
            continue;
        u32_vector rows = aggregate_rows_at(aggregate, at.location);
        struct target target = {selection->profile->stacks.items[at.stack].parent,
                                rows.count ? rows.items[0] : PROFILE_NONE,
                                (uint32_t)spreading->outermost.count};
        vector_each (row, &rows) {
            if (*row == PROFILE_NONE || node < open_until[*row])
                continue;
            open_until[*row] = at.end;
            vector_push(&spreading->outermost, *row);
            target.count++;
        }
        if (target.count == 1)
            target.outermost = spreading->outermost.items[--spreading->outermost.count];
        spreading->targets[at.stack] = target;
    }
}

static inline void add_to_row(struct measure *measure, uint32_t row, struct tally tally)
{
    if (!measure->states[row].here.samples)
        vector_push(&measure->seen, row);
    tally_add(&measure->states[row].here, tally);
}

static inline void add_to_totals(struct spreading *spreading, struct target target,
                                 struct tally tally)
{
    if (target.count == 1)
        add_to_row(&spreading->total, target.outermost, tally);
    for (uint32_t i = 0; target.count > 1 && spreading->outermost.items && i < target.count; i++)
        add_to_row(&spreading->total, spreading->outermost.items[target.outermost + i], tally);
}

/* A listed caller has one sample too many, which marks it. */
static void list_callers(struct spreading *spreading, uint32_t stack)
{
    for (; stack >= PROFILE_STACK_FIRST && !spreading->below[stack].samples;
         stack = spreading->targets[stack].parent) {
        spreading->below[stack].samples = 1;
        vector_push(&spreading->callers, (struct sort_item){stack, stack});
    }
}

static void add_group(struct spreading *spreading, const struct selection *selection,
                      const struct profile_group *group)
{
    size_t stacks = selection->profile->stacks.count;
    for (struct tallies each = selection_tallies(selection, group); tallies_next(&each);) {
        __builtin_prefetch(&spreading->targets[tallies_ahead(&each, stacks)]);
        struct target target = spreading->targets[each.stack];
        if (target.self_row != PROFILE_NONE)
            add_to_row(&spreading->self, target.self_row, each.tally);
        add_to_totals(spreading, target, each.tally);
        list_callers(spreading, target.parent);
        tally_add(&spreading->below[target.parent], each.tally);
    }
}

static void take_lane(struct measure *measure, uint32_t lane)
{
    vector_each (row, &measure->seen) {
        struct spread *spread = &measure->spreads[*row];
        struct tally here = measure->states[*row].here;
        if (!measure->states[*row].lanes_seen++)
            spread->min = here;
        if (here.weight > spread->max.weight)
            spread->heaviest = lane;
        spread->min = (struct tally){MIN_OF(spread->min.samples, here.samples),
                                     MIN_OF(spread->min.weight, here.weight)};
        spread->max = (struct tally){MAX_OF(spread->max.samples, here.samples),
                                     MAX_OF(spread->max.weight, here.weight)};
        tally_add(&spread->sum, here);
        measure->states[*row].here = (struct tally){0};
    }
    measure->seen.count = 0;
}

static void finish_lane(struct spreading *spreading, uint32_t lane)
{
    sort_items(spreading->callers.items, spreading->callers.count);
    for (; spreading->callers.count; spreading->callers.count--) {
        uint32_t stack = vector_last(&spreading->callers)->value;
        struct tally tally = {spreading->below[stack].samples - 1, spreading->below[stack].weight};
        spreading->below[stack] = (struct tally){0};
        add_to_totals(spreading, spreading->targets[stack], tally);
        tally_add(&spreading->below[spreading->targets[stack].parent], tally);
    }
    take_lane(&spreading->self, lane);
    take_lane(&spreading->total, lane);
}

static struct measure measure_for(size_t rows)
{
    return (struct measure){must_calloc(rows, sizeof(struct spread)),
                            must_calloc(rows, sizeof(struct row_state))};
}

static struct spread *finish_measure(struct measure *measure, size_t rows, size_t lanes)
{
    for (size_t row = 0; row < rows; row++) {
        if (measure->states[row].lanes_seen < lanes)
            measure->spreads[row].min = (struct tally){0};
        if (!measure->spreads[row].max.weight)
            measure->spreads[row].heaviest = PROFILE_NONE;
    }
    free(measure->states);
    vector_free(&measure->seen);
    return measure->spreads;
}

struct spreads spreads_of(const struct aggregate *aggregate, bool by_thread)
{
    const struct selection *selection = aggregate_selection(aggregate);
    AUTO_VECTOR VECTOR(struct sort_item) order = {0};
    for (uint32_t i = 0; i < selection->groups.count; i++) {
        struct sample_owner owner = selection->groups.items[i].owner;
        uint32_t lane = by_thread ? owner.thread : selection_rank_of(selection, owner.thread);
        /* Of equals the lowest tid is the heaviest, however the traces were merged. */
        uint32_t tid = by_thread ? selection->profile->threads.items[lane].tid : 0;
        if (owner.event == selection->sort_event && (by_thread || lane < selection->numbered_ranks))
            vector_push(&order, (struct sort_item){map_pair(tid, lane), i});
    }
    sort_items(order.items, order.count);

    size_t rows = aggregate_row_limit(aggregate), stacks = selection->profile->stacks.count;
    size_t lanes = 0;
    AUTO_FREE struct target *targets = must_calloc(stacks, sizeof *targets);
    AUTO_FREE struct tally *below = must_calloc(stacks, sizeof *below);
    struct spreading spreading = {targets, .below = below, .self = measure_for(rows),
                                  measure_for(rows)};
    find_targets(aggregate, &spreading);
    vector_each (item, &order) {
        add_group(&spreading, selection, &selection->groups.items[item->value]);
        if (item != vector_last(&order) && item[1].key == item->key)
            continue;
        finish_lane(&spreading, (uint32_t)item->key);
        lanes++;
    }
    vector_free(&spreading.outermost);
    vector_free(&spreading.callers);
    lanes = by_thread ? lanes : selection->numbered_ranks;
    return (struct spreads){finish_measure(&spreading.self, rows, lanes),
                            finish_measure(&spreading.total, rows, lanes), lanes};
}

void spreads_free(struct spreads *spreads)
{
    free(TAKE(spreads->self));
    free(TAKE(spreads->total));
}
