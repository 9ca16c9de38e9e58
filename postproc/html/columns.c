#include "postproc/html/columns.h"

#include "postproc/export/stacks.h"

struct number_column {
    struct buffer bytes;
    size_t count;
};

static void add(struct number_column *column, uint64_t value)
{
    buffer_put_uvar(&column->bytes, value);
    column->count++;
}

/* An index that may be PROFILE_NONE, as one more than itself. */
static void add_optional(struct number_column *column, uint32_t index)
{
    add(column, (uint32_t)(index + 1));
}

/* Frees the columns. */
static void put_columns(struct number_column *columns, size_t count, struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        buffer_put_uvar(out, columns[i].count);
        buffer_append(out, columns[i].bytes.data, columns[i].bytes.size);
        buffer_free(&columns[i].bytes);
    }
}

enum {
    STACK_CLIMB,  /* levels from the stack before it up to its parent */
    STACK_CHOICE, /* n for the nth location seen under its parent's; 0 for a new one */
    STACK_FRESH,  /* those new locations */
    STACK_COLUMNS,
};

struct stack_coder {
    struct number_column columns[STACK_COLUMNS];
    struct map choices;       /* by the parent's location and the stack's */
    u32_vector choice_counts; /* by the parent's location plus one */
    u32_vector open;          /* the last stack and its ancestors, as the page numbers them */
    u32_vector open_locations;
};

static void code_stack(struct stack_coder *coder, uint32_t parent, uint32_t location)
{
    size_t depth = coder->open.count;
    while (depth && coder->open.items[depth - 1] != parent)
        depth--;
    uint32_t context = depth ? coder->open_locations.items[depth - 1] + 1 : 0;
    uint32_t number = coder->columns[STACK_CLIMB].count;
    add(&coder->columns[STACK_CLIMB], coder->open.count - depth);
    coder->open.count = coder->open_locations.count = depth;
    vector_push(&coder->open, number);
    vector_push(&coder->open_locations, location);

    if (context >= coder->choice_counts.count)
        vector_resize(&coder->choice_counts, context + 1);
    uint32_t *choice = map_at(&coder->choices, context, location);
    add(&coder->columns[STACK_CHOICE], *choice == MAP_NONE ? 0 : *choice);
    if (*choice == MAP_NONE) {
        *choice = ++coder->choice_counts.items[context];
        add(&coder->columns[STACK_FRESH], location);
    }
}

static void code_side(struct stack_coder *coder, struct catalog *catalog, struct catalog_side *side)
{
    const struct call_tree *tree = &side->selection->tree;
    for (size_t node = 1; node < tree->nodes.count; node++) {
        uint32_t stack = tree->nodes.items[node].stack;
        side->stacks[stack] = coder->columns[STACK_CLIMB].count;
        code_stack(coder, side->stacks[profile_parent(side->selection->profile, stack)],
                   catalog_location_of(catalog, side, stack));
    }
}

void columns_put_stacks(struct catalog *catalog, struct buffer *out)
{
    struct stack_coder coder = {0};
    code_side(&coder, catalog, &catalog->run);
    if (catalog->comparison)
        code_side(&coder, catalog, &catalog->base);
    put_columns(coder.columns, STACK_COLUMNS, out);
    map_free(&coder.choices);
    vector_free(&coder.choice_counts);
    vector_free(&coder.open);
    vector_free(&coder.open_locations);
}

void columns_put_locations(struct catalog *catalog, const uint32_t *loop_at, struct buffer *out)
{
    struct number_column frame_counts = {0}, loops = {0}, functions = {0}, paths = {0}, lines = {0};
    vector_each (entry, &catalog->locations) {
        add_optional(&loops, loop_at[entry - catalog->locations.items]);
        if (entry->index == PROFILE_NONE) {
            add(&frame_counts, 1);
            add(&functions, CATALOG_CUT);
            add_optional(&paths, PROFILE_NONE);
            add(&lines, 0);
            continue;
        }
        const struct profile *profile = entry->side->selection->profile;
        const struct profile_location *location = &profile->locations.items[entry->index];
        add(&frame_counts, location->frame_count);
        for (size_t i = location->frame_count; i--;) {
            struct profile_frame frame = profile_frames(profile, location)[i];
            add(&functions, entry->side->functions[frame.function]);
            add_optional(&paths, catalog_path(catalog, frame.path));
            /* The base's lines are those of other sources than the page shows. */
            add(&lines, entry->side == &catalog->run ? frame.line : 0);
        }
    }
    struct number_column columns[] = {frame_counts, loops, functions, paths, lines};
    put_columns(columns, COUNT_OF(columns), out);
}

/* Ticks, stacks and weights are given as their difference from what the row before suggests. */
static void put_samples(const row_vector *rows, struct buffer *out)
{
    struct number_column events = {0}, threads = {0}, ticks = {0}, stacks = {0}, counts = {0},
                         weights = {0}, states = {0};
    uint64_t tick = 0, stack = 0, period = 0;
    vector_each (row, rows) {
        add(&events, row->event);
        add(&threads, row->thread);
        add(&ticks, zigzag(row->tick - tick));
        add(&stacks, zigzag(row->stack - stack));
        add(&counts, row->tally.samples);
        add(&weights, zigzag(row->tally.weight - row->tally.samples * period));
        add(&states, row->state);
        tick = row->tick;
        stack = row->stack;
        period = row->tally.weight / MAX_OF(row->tally.samples, 1);
    }
    struct number_column columns[] = {events, threads, ticks, stacks, counts, weights, states};
    put_columns(columns, COUNT_OF(columns), out);
}

void columns_put_rows(const struct rows *rows, struct buffer *out)
{
    put_samples(&rows->run, out);
    put_samples(&rows->base, out);
    struct number_column events = {0}, ranks = {0}, functions = {0}, selves = {0}, totals = {0};
    vector_each (row, &rows->ranks) {
        add(&events, row->event);
        add(&ranks, row->rank);
        add_optional(&functions, row->function);
        add(&selves, row->self);
        add(&totals, row->total);
    }
    struct number_column columns[] = {events, ranks, functions, selves, totals};
    put_columns(columns, COUNT_OF(columns), out);
}
