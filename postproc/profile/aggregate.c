#include "postproc/profile/aggregate.h"

#include "postproc/profile/tallies.h"

/* A stack that the selection reaches. Node 0 stands for both roots, and 0 also means none. */
struct node {
    uint32_t stack, parent, first_child, next_sibling;
};

struct aggregate {
    const struct profile *profile;
    size_t events, row_limit;
    bool by_stack;
    u32_vector starts, rows; /* each location's rows are rows[starts[i]] to rows[starts[i + 1]] */
    struct tally *counts;    /* self and total, for each row and then for a row of zeros */
    u32_vector counted;
    bool *is_counted;
    uint32_t *on_path; /* how often each row is on the path that the walk is at */
    uint32_t *node_of; /* by stack */
    VECTOR(struct node) nodes;
    VECTOR(struct tally) sums; /* for each node and event */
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

static struct aggregate *create(const struct profile *profile, bool by_stack,
                                aggregate_rows_of *rows_of, void *context)
{
    struct aggregate *aggregate = must_calloc(1, sizeof *aggregate);
    aggregate->profile = profile;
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
    aggregate->is_counted = must_calloc(limit, sizeof *aggregate->is_counted);
    aggregate->on_path = must_calloc(limit, sizeof *aggregate->on_path);
    aggregate->node_of = must_calloc(profile->stacks.count, sizeof *aggregate->node_of);
    return aggregate;
}

struct aggregate *aggregate_new(const struct profile *profile, aggregate_rows_of *rows_of,
                                void *context)
{
    return create(profile, false, rows_of, context);
}

struct aggregate *aggregate_new_by_stack(const struct profile *profile, aggregate_rows_of *rows_of,
                                         void *context)
{
    return create(profile, true, rows_of, context);
}

void aggregate_free(struct aggregate *aggregate)
{
    vector_free(&aggregate->starts);
    vector_free(&aggregate->rows);
    vector_free(&aggregate->counted);
    vector_free(&aggregate->nodes);
    vector_free(&aggregate->sums);
    free(aggregate->counts);
    free(aggregate->is_counted);
    free(aggregate->on_path);
    free(aggregate->node_of);
    free(aggregate);
}

static struct tally *counts_of(const struct aggregate *aggregate, uint32_t row)
{
    return aggregate->counts + MIN_OF((size_t)row, aggregate->row_limit) * 2 * aggregate->events;
}

/* Where in `starts` the stack's rows are. */
static uint32_t source_of(const struct aggregate *aggregate, uint32_t stack)
{
    return aggregate->by_stack ? stack : aggregate->profile->stacks.items[stack].location;
}

static void begin(struct aggregate *aggregate)
{
    vector_each (row, &aggregate->counted) {
        memset(counts_of(aggregate, *row), 0, 2 * aggregate->events * sizeof *aggregate->counts);
        aggregate->is_counted[*row] = false;
    }
    aggregate->counted.count = aggregate->nodes.count = aggregate->sums.count = 0;
    vector_resize(&aggregate->nodes, 1);
    vector_resize(&aggregate->sums, aggregate->events);
}

/* Adds nodes for the stack and for those of its callers that have none yet. */
static uint32_t add_nodes(struct aggregate *aggregate, uint32_t stack)
{
    uint32_t first = (uint32_t)aggregate->nodes.count, child = 0;
    for (; stack >= PROFILE_STACK_FIRST && !aggregate->node_of[stack];
         stack = aggregate->profile->stacks.items[stack].parent) {
        uint32_t node = (uint32_t)aggregate->nodes.count;
        vector_push(&aggregate->nodes, (struct node){stack, node + 1, child, 0});
        child = aggregate->node_of[stack] = node;
    }
    struct node *nodes = aggregate->nodes.items;
    uint32_t parent = aggregate->node_of[stack];
    nodes[child].parent = parent;
    nodes[child].next_sibling = nodes[parent].first_child;
    nodes[parent].first_child = child;
    vector_resize(&aggregate->sums, aggregate->nodes.count * aggregate->events);
    return first;
}

static void add_group(struct aggregate *aggregate, uint32_t index)
{
    const struct profile_group *group = &aggregate->profile->groups.items[index];
    for (struct tallies each = tallies_of(aggregate->profile, group); tallies_next(&each);) {
        uint32_t node = aggregate->node_of[each.stack];
        if (!node)
            node = add_nodes(aggregate, each.stack);
        tally_add(&aggregate->sums.items[node * aggregate->events + group->event], each.tally);
    }
}

static void add_tallies(struct tally *sums, const struct tally *more, size_t events)
{
    for (size_t i = 0; i < events; i++)
        tally_add(&sums[i], more[i]);
}

/* On the way down a node's sums are still only its own samples. */
static void enter(struct aggregate *aggregate, uint32_t node)
{
    uint32_t source = source_of(aggregate, aggregate->nodes.items[node].stack);
    uint32_t first = aggregate->starts.items[source];
    for (uint32_t i = first; i < aggregate->starts.items[source + 1]; i++) {
        uint32_t row = aggregate->rows.items[i];
        if (row == PROFILE_NONE)
            continue;
        if (i == first)
            add_tallies(counts_of(aggregate, row), aggregate->sums.items + node * aggregate->events,
                        aggregate->events);
        aggregate->on_path[row]++;
        if (!aggregate->is_counted[row])
            vector_push(&aggregate->counted, row);
        aggregate->is_counted[row] = true;
    }
}

/* Only a row's outermost place on the path adds to its total, so recursion counts once. */
static void leave(struct aggregate *aggregate, uint32_t node)
{
    size_t events = aggregate->events;
    const struct node *at = &aggregate->nodes.items[node];
    const struct tally *sums = aggregate->sums.items + node * events;
    uint32_t source = source_of(aggregate, at->stack);
    for (uint32_t i = aggregate->starts.items[source]; i < aggregate->starts.items[source + 1];
         i++) {
        uint32_t row = aggregate->rows.items[i];
        if (row != PROFILE_NONE && !--aggregate->on_path[row])
            add_tallies(counts_of(aggregate, row) + events, sums, events);
    }
    add_tallies(aggregate->sums.items + at->parent * events, sums, events);
    aggregate->node_of[at->stack] = 0;
}

static void finish(struct aggregate *aggregate)
{
    const struct node *nodes = aggregate->nodes.items;
    for (uint32_t node = nodes[0].first_child; node;) {
        enter(aggregate, node);
        uint32_t next = nodes[node].first_child;
        for (; node && !next; node = nodes[node].parent) {
            leave(aggregate, node);
            next = nodes[node].next_sibling;
        }
        node = next;
    }
    if (aggregate->counted.count < aggregate->row_limit / 16) {
        vector_sort(&aggregate->counted, compare_u32);
        return;
    }
    aggregate->counted.count = 0;
    for (uint32_t row = 0; row < aggregate->row_limit; row++)
        if (aggregate->is_counted[row])
            vector_push(&aggregate->counted, row);
}

static void count_adjacent(struct aggregate *aggregate, uint32_t first, size_t count)
{
    begin(aggregate);
    for (uint32_t i = 0; i < count; i++)
        add_group(aggregate, first + i);
    finish(aggregate);
}

void aggregate_count_all(struct aggregate *aggregate)
{
    count_adjacent(aggregate, 0, aggregate->profile->groups.count);
}

void aggregate_count_run(struct aggregate *aggregate, uint32_t run)
{
    const struct profile_run *kept = &aggregate->profile->runs.items[run];
    count_adjacent(aggregate, kept->first_group, kept->group_count);
}

void aggregate_count_groups(struct aggregate *aggregate, const uint32_t *groups, size_t count)
{
    begin(aggregate);
    for (size_t i = 0; i < count; i++)
        add_group(aggregate, groups[i]);
    finish(aggregate);
}

const struct profile *aggregate_profile(const struct aggregate *aggregate)
{
    return aggregate->profile;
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

uint32_t aggregate_self_row(const struct aggregate *aggregate, uint32_t location)
{
    const uint32_t *starts = aggregate->starts.items + location;
    return starts[0] < starts[1] ? aggregate->rows.items[starts[0]] : PROFILE_NONE;
}
