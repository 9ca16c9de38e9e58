/*
 * The tree view, in depth-first order with the heaviest child first. Both directions keep a list of
 * branches still to visit, and never open one that -l prunes: inverted, the whole tree can be as
 * large as all the stacks written out.
 */
#include "postproc/profile/sort.h"
#include "postproc/render/grid.h"
#include "postproc/views/call_tree.h"
#include "postproc/views/rows.h"

/* Text starts again from the margin after this many levels, and says how many it left out. */
#define INDENT_LEVELS 20

enum {
    DEPTH = FUNCTION_COLUMNS,
    PATH,
    START,
    END,
    CUT,
};

static const struct column_spec columns[] = {
    {"depth", NULL, COLUMN_INTEGER}, {"path", NULL, COLUMN_TEXT}, {"start", NULL, COLUMN_ADDRESS},
    {"end", NULL, COLUMN_ADDRESS},   {"cut", NULL, COLUMN_FLAG},
};

struct branch {
    uint64_t weight;
    const char *label;
    uint32_t function; /* PROFILE_NONE for the mark of cut stacks */
    uint32_t depth;
    uint32_t first, count; /* top-down, the node; inverted, a run of climbers */
};

/* Inverted: the samples of the node `origin`, which have come up as far as `node`. */
struct climber {
    uint32_t origin, node;
};

struct walk {
    const struct profile *profile;
    struct table *table;
    struct call_tree tree;
    double limit;
    size_t top;
    bool pruned;
    VECTOR(struct branch) pending; /* the last is next */
};

static void offer(struct walk *walk, struct branch branch)
{
    const struct profile *profile = walk->profile;
    if (profile_percent(profile, profile->sort_event, branch.weight) < walk->limit) {
        walk->pruned = true;
        return;
    }
    branch.label = branch.function == PROFILE_NONE
                       ? VIEW_CUT_LABEL
                       : profile->functions.items[branch.function].label;
    vector_push(&walk->pending, branch);
}

static int lightest_first(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    if (a->weight != b->weight)
        return COMPARE(a->weight, b->weight);
    int order = strcmp(b->label, a->label);
    return order ? order : COMPARE(b->function, a->function);
}

static void order_offers(struct walk *walk, size_t from)
{
    if (walk->pending.count - from > 1)
        qsort(walk->pending.items + from, walk->pending.count - from, sizeof(struct branch),
              lightest_first);
}

static bool next_branch(struct walk *walk, struct branch *branch)
{
    if (!walk->pending.count)
        return false;
    if (walk->top && table_row_count(walk->table) == walk->top) {
        walk->pruned = true;
        return false;
    }
    *branch = walk->pending.items[--walk->pending.count];
    return true;
}

static void add_row(struct walk *walk, const struct branch *branch, const struct tally *self,
                    const struct tally *total)
{
    struct table *table = walk->table;
    size_t row = table_add_row(table, branch->function, self, total);
    table_set_integer(table, row, DEPTH, branch->depth);
    table_set_flag(table, row, CUT, branch->function == PROFILE_NONE);
    if (branch->function == PROFILE_NONE)
        return;
    view_set_function(walk->profile, table, row, 0, branch->function);
    table_set_text(table, row, PATH, walk->profile->functions.items[branch->function].path);
    rows_set_range(walk->profile, table, row, START, branch->function);
}

static bool any_samples(const struct tally *tallies, size_t events)
{
    for (size_t i = 0; i < events; i++)
        if (tallies[i].samples)
            return true;
    return false;
}

static void walk_down(struct walk *walk)
{
    const stack_vector *nodes = &walk->tree.nodes;
    size_t events = walk->table->event_count;
    AUTO_FREE struct tally *totals =
        must_copy(walk->tree.self.items, nodes->count * events * sizeof *totals);
    AUTO_FREE uint32_t *first_child = must_calloc(nodes->count, sizeof *first_child);
    AUTO_FREE uint32_t *next_sibling = must_calloc(nodes->count, sizeof *next_sibling);
    for (uint32_t node = (uint32_t)nodes->count - 1; node >= PROFILE_STACK_CUT; node--) {
        uint32_t parent =
            node == PROFILE_STACK_CUT ? PROFILE_STACK_ROOT : nodes->items[node].parent;
        if (!any_samples(totals + node * events, events))
            continue;
        for (size_t i = 0; i < events; i++)
            tally_add(&totals[parent * events + i], totals[node * events + i]);
        next_sibling[node] = first_child[parent];
        first_child[parent] = node;
    }
    struct branch branch = {.first = PROFILE_STACK_ROOT};
    for (;;) {
        size_t from = walk->pending.count;
        for (uint32_t child = first_child[branch.first]; child; child = next_sibling[child])
            offer(walk, (struct branch){
                            .weight = totals[child * events + walk->profile->sort_event].weight,
                            .function = nodes->items[child].location,
                            .depth = branch.depth + 1,
                            .first = child});
        order_offers(walk, from);
        if (!next_branch(walk, &branch))
            return;
        add_row(walk, &branch, walk->tree.self.items + branch.first * events,
                totals + branch.first * events);
    }
}

/* Offers a branch for each function that the run's climbers are at. */
static void split_climbers(struct walk *walk, struct climber *climbers, struct sort_item *scratch,
                           const struct branch *run)
{
    const struct call_tree *tree = &walk->tree;
    size_t count = 0, events = walk->table->event_count, from = walk->pending.count;
    climbers += run->first;
    for (uint32_t i = 0; i < run->count; i++)
        if (climbers[i].node != PROFILE_STACK_ROOT)
            scratch[count++] = (struct sort_item){
                map_pair(tree->nodes.items[climbers[i].node].location, climbers[i].node),
                climbers[i].origin};
    sort_items(scratch, count);
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        struct branch branch = {.function = (uint32_t)(scratch[start].key >> 32),
                                .depth = run->depth + 1,
                                .first = run->first + start};
        for (; end < count && scratch[end].key >> 32 == branch.function; end++) {
            climbers[end] = (struct climber){scratch[end].value, (uint32_t)scratch[end].key};
            branch.weight +=
                tree->self.items[scratch[end].value * events + walk->profile->sort_event].weight;
        }
        branch.count = end - start;
        offer(walk, branch);
    }
    order_offers(walk, from);
}

/* A climber for each node with samples; with `from_chosen`, at its innermost chosen function. */
static size_t start_climbers(const struct walk *walk, bool from_chosen, struct climber *climbers)
{
    const struct call_tree *tree = &walk->tree;
    size_t count = 0, events = walk->table->event_count;
    AUTO_FREE uint32_t *start = must_calloc(tree->nodes.count, sizeof *start);
    for (uint32_t node = PROFILE_STACK_FIRST; node < tree->nodes.count; node++) {
        struct profile_stack link = tree->nodes.items[node];
        bool starts = !from_chosen || walk->profile->functions.items[link.location].chosen;
        start[node] = starts ? node : start[link.parent];
        if (any_samples(tree->self.items + node * events, events))
            climbers[count++] = (struct climber){node, start[node]};
    }
    return count;
}

static void walk_up(struct walk *walk, bool from_chosen)
{
    const struct call_tree *tree = &walk->tree;
    size_t events = walk->table->event_count;
    AUTO_FREE struct climber *climbers = must_realloc(NULL, tree->nodes.count, sizeof *climbers);
    struct branch branch = {.count = (uint32_t)start_climbers(walk, from_chosen, climbers)};
    AUTO_FREE struct sort_item *scratch = must_realloc(NULL, branch.count + 1, sizeof *scratch);
    AUTO_FREE struct tally *sums = must_calloc(2 * events, sizeof *sums);
    split_climbers(walk, climbers, scratch, &branch);
    while (next_branch(walk, &branch)) {
        struct tally *self = memset(sums, 0, 2 * events * sizeof *sums), *total = sums + events;
        for (uint32_t i = branch.first; i < branch.first + branch.count; i++) {
            struct climber *climber = &climbers[i];
            for (size_t event = 0; event < events; event++) {
                struct tally tally = tree->self.items[climber->origin * events + event];
                tally_add(&total[event], tally);
                if (climber->node == climber->origin)
                    tally_add(&self[event], tally);
            }
            climber->node = climber->node == PROFILE_STACK_CUT
                                ? PROFILE_STACK_ROOT
                                : tree->nodes.items[climber->node].parent;
        }
        add_row(walk, &branch, self, total);
        split_climbers(walk, climbers, scratch, &branch);
    }
}

static void build(struct profile *profile, const struct view_settings *settings,
                  struct table *table)
{
    bool from_chosen = settings->functions.count;
    bool by_default = !settings->has_limit && !settings->top;
    struct walk walk = {.profile = profile,
                        .table = table,
                        .tree = call_tree_of(profile, from_chosen && !settings->inverted),
                        .limit = by_default ? settings->wishes.branch_limit : settings->limit,
                        .top = settings->top};
    view_warn_without_stacks(profile);
    view_add_function_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    if (settings->inverted)
        walk_up(&walk, from_chosen);
    else
        walk_down(&walk);
    if (walk.pruned && walk.pending.count)
        table_note(table, "The tree stops at --top %zu.", walk.top);
    else if (walk.pruned)
        table_note(table, "Branches below %g%% are left out; -l sets that limit.", walk.limit);
    call_tree_free(&walk.tree);
    vector_free(&walk.pending);
}

static void print(const struct rendering *to, const struct table *table)
{
    if (!table_row_count(table))
        return;
    AUTO_GRID struct grid grid = {0};
    grid_add_count_columns(&grid, to, true);
    grid_add_column(&grid, "Module", GRID_NAME);
    grid_add_column(&grid, to->settings->inverted ? "Function, then its callers" : "Function",
                    GRID_NAME);
    vector_last(&grid.columns)->is_subject = true;
    size_t modules = table_find_column(table, "module");
    for (size_t row = 0; row < table_row_count(table); row++) {
        uint32_t function = table->keys.items[row];
        int level = (int)table_cell(table, row, DEPTH)->integer - 1, indent = level % INDENT_LEVELS;
        grid_counts(&grid, to, table_self(table, row), table_total(table, row));
        grid_text(&grid, table_text(table, row, modules));
        struct buffer *text = grid_cell(&grid, STYLE_PLAIN);
        if (level > indent)
            buffer_printf(text, "+%d ", level - indent);
        buffer_printf(text, "%*s%s", 2 * indent, "",
                      function == PROFILE_NONE ? VIEW_CUT_LABEL
                                               : to->profile->functions.items[function].label);
    }
    grid_print(&grid, to);
}

const struct view view_tree = {"tree", build, print, VIEW_LIMITS_ITSELF};
