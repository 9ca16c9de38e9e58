#include "postproc/select/aggregate.h"

struct aggregate {
    const struct selection *selection;
    size_t events, row_limit;
    bool by_stack;
    u32_vector starts, rows; /* each location's rows are rows[starts[i]] to rows[starts[i + 1]] */
    struct tally *counts;    /* self and total, for each row and then for a row of zeros */
    u32_vector counted;
    uint32_t *open_until; /* by row: the end of its last outermost node; 0 before the first */
    struct stack_sums sums;
    struct call_tree part;
};

void aggregate_by_function(void *context, const struct profile *profile, uint32_t index,
                           u32_vector *rows)
{
    (void)context;
    const struct profile_location *location = &profile->locations.items[index];
    for (uint32_t i = 0; i < location->frame_count; i++)
        vector_push(rows, profile_frames(profile, location)[i].function);
}

void aggregate_by_module(void *context, const struct profile *profile, uint32_t location,
                         u32_vector *rows)
{
    (void)context;
    vector_push(rows, profile->modules.items[profile->locations.items[location].module].code);
}

static struct aggregate *create(const struct selection *selection, bool by_stack,
                                aggregate_rows_of *rows_of, void *context)
{
    struct aggregate *aggregate = must_calloc(1, sizeof *aggregate);
    const struct profile *profile = selection->profile;
    aggregate->selection = selection;
    aggregate->events = profile->events.count;
    aggregate->by_stack = by_stack;
    size_t count = by_stack ? profile->stacks.count : profile->locations.count;
    AUTO_VECTOR u32_vector rows = {0};
    vector_resize(&aggregate->starts, count + 1);
    for (uint32_t i = by_stack ? PROFILE_STACK_FIRST : 0; i < count; i++) {
        rows.count = 0;
        rows_of(context, profile, i, &rows);
        vector_each (row, &rows) {
            vector_push(&aggregate->rows, *row);
            if (*row != PROFILE_NONE && *row >= aggregate->row_limit)
                aggregate->row_limit = (size_t)*row + 1;
        }
        aggregate->starts.items[i + 1] = (uint32_t)aggregate->rows.count;
    }
    size_t limit = aggregate->row_limit + 1;
    aggregate->counts = must_calloc(limit * 2 * aggregate->events, sizeof *aggregate->counts);
    aggregate->open_until = must_calloc(limit, sizeof *aggregate->open_until);
    return aggregate;
}

struct aggregate *aggregate_new(const struct selection *selection, aggregate_rows_of *rows_of,
                                void *context)
{
    return create(selection, false, rows_of, context);
}

struct aggregate *aggregate_new_by_stack(const struct selection *selection,
                                         aggregate_rows_of *rows_of, void *context)
{
    return create(selection, true, rows_of, context);
}

void aggregate_free(struct aggregate *aggregate)
{
    vector_free(&aggregate->starts);
    vector_free(&aggregate->rows);
    vector_free(&aggregate->counted);
    free(aggregate->counts);
    free(aggregate->open_until);
    stack_sums_free(&aggregate->sums);
    call_tree_free(&aggregate->part);
    free(aggregate);
}

static struct tally *counts_of(const struct aggregate *aggregate, uint32_t row)
{
    return aggregate->counts + MIN_OF((size_t)row, aggregate->row_limit) * 2 * aggregate->events;
}

static void count_event(const struct aggregate aggregate, const struct call_tree tree, size_t event,
                        u32_vector *counted)
{
    for (uint32_t node = 1; node < tree.nodes.count; node++) {
        struct call_node at = tree.nodes.items[node];
        if (at.location == PROFILE_NONE)
            continue;
        const uint32_t *start =
            &aggregate.starts.items[aggregate.by_stack ? at.stack : at.location];
        for (uint32_t first = start[0], end = start[1], i = first; i < end; i++) {
            uint32_t row = aggregate.rows.items[i];
            if (row == PROFILE_NONE)
                continue;
            struct tally *counts = aggregate.counts + (size_t)row * 2 * tree.events + event;
            if (i == first)
                tally_add(counts, call_tree_self(&tree, node, event));
            /* Only a row's outermost place adds to its total, so recursion counts once. */
            if (node < aggregate.open_until[row])
                continue;
            if (!aggregate.open_until[row] && !event)
                vector_push(counted, row);
            aggregate.open_until[row] = at.end;
            tally_add(counts + tree.events, call_tree_between(&tree, node, at.end, event));
        }
    }
    vector_each (row, counted)
        aggregate.open_until[*row] = 0;
}

static void count_tree(struct aggregate *aggregate, const struct call_tree *tree)
{
    u32_vector *counted = &aggregate->counted;
    vector_each (row, counted)
        memset(counts_of(aggregate, *row), 0, 2 * aggregate->events * sizeof *aggregate->counts);
    counted->count = 0;
    for (size_t event = 0; event < aggregate->events; event++)
        count_event(*aggregate, *tree, event, counted);
    if (counted->count < aggregate->row_limit / 16) {
        vector_sort(counted, compare_u32);
        return;
    }
    vector_each (row, counted)
        aggregate->open_until[*row] = 1;
    counted->count = 0;
    for (uint32_t row = 0; row < aggregate->row_limit; row++) {
        if (aggregate->open_until[row])
            vector_push(counted, row);
        aggregate->open_until[row] = 0;
    }
}

void aggregate_count_all(struct aggregate *aggregate)
{
    count_tree(aggregate, &aggregate->selection->tree);
}

void aggregate_count_groups(struct aggregate *aggregate, const uint32_t *groups, size_t count)
{
    const struct selection *selection = aggregate->selection;
    if (!aggregate->sums.profile)
        aggregate->sums = stack_sums_for(selection->profile);
    for (size_t i = 0; i < count; i++)
        stack_sums_add(&aggregate->sums, &selection->groups.items[groups[i]]);
    stack_sums_to_tree(&aggregate->sums, selection->chosen_stacks, &aggregate->part);
    count_tree(aggregate, &aggregate->part);
}

const struct selection *aggregate_selection(const struct aggregate *aggregate)
{
    return aggregate->selection;
}

size_t aggregate_row_limit(const struct aggregate *aggregate)
{
    return aggregate->row_limit;
}

const u32_vector *aggregate_rows(const struct aggregate *aggregate)
{
    return &aggregate->counted;
}

const struct tally *aggregate_self(const struct aggregate *aggregate, uint32_t row)
{
    return counts_of(aggregate, row);
}

const struct tally *aggregate_total(const struct aggregate *aggregate, uint32_t row)
{
    return counts_of(aggregate, row) + aggregate->events;
}

u32_vector aggregate_rows_at(const struct aggregate *aggregate, uint32_t location)
{
    const uint32_t *starts = aggregate->starts.items + location;
    return (u32_vector){aggregate->rows.items ? aggregate->rows.items + starts[0] : NULL,
                        starts[1] - starts[0]};
}
