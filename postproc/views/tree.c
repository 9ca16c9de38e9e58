/*
 * The tree view, in depth-first order with the heaviest child first. A branch is the frames of the
 * call tree that one path of functions leads to. No branch is opened that -l prunes: inverted, the
 * whole tree can be as large as all the stacks written out.
 */
#include "postproc/views/rows.h"
#include "postproc/views/tree_text.h"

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

/* Top-down, the node's own stack; inverted, a stack that the node's samples have come up to. */
struct place {
    uint32_t node, stack;
    uint32_t level;    /* of the stack's frames; 0 is the innermost */
    uint32_t function; /* PROFILE_NONE for the mark of cut stacks */
};

struct branch {
    uint64_t weight, order; /* the greatest `order` comes first */
    const char *label;
    uint32_t function, depth;
    size_t first, count; /* its places */
};

struct walk {
    const struct selection *selection;
    const struct profile *profile;
    struct table *table;
    double limit;
    size_t top;
    enum row_order order;
    bool inverted, folds_recursion, pruned;
    VECTOR(struct place) places,
        next;                      /* of branches, and of the children of the one being opened */
    VECTOR(struct branch) pending; /* the last is next */
    uint32_t *branch_of;           /* by function plus one: an index into `pending` plus one */
};

static uint32_t outermost_level(const struct profile *profile, uint32_t location)
{
    return location == PROFILE_NONE ? 0 : profile->locations.items[location].frame_count - 1;
}

static struct place place_at(const struct profile *profile, uint32_t node, uint32_t stack,
                             uint32_t location, uint32_t level)
{
    if (location == PROFILE_NONE)
        return (struct place){node, stack, 0, PROFILE_NONE};
    const struct profile_frame *frames =
        profile_frames(profile, &profile->locations.items[location]);
    return (struct place){node, stack, level, frames[level].function};
}

static struct tally tally_at(const struct walk *walk, struct place place, size_t event)
{
    const struct call_tree *tree = &walk->selection->tree;
    return walk->inverted ? call_tree_self(tree, place.node, event)
                          : call_tree_total(tree, place.node, event);
}

static bool is_innermost(const struct walk *walk, struct place place)
{
    return !place.level && place.stack == walk->selection->tree.nodes.items[place.node].stack;
}

static void step_down(struct walk *walk, struct place from)
{
    const struct call_node *nodes = walk->selection->tree.nodes.items;
    if (from.level) {
        vector_push(&walk->next, place_at(walk->profile, from.node, from.stack,
                                          nodes[from.node].location, from.level - 1));
        return;
    }
    for (uint32_t child = from.node + 1; child < nodes[from.node].end; child = nodes[child].end)
        vector_push(&walk->next,
                    place_at(walk->profile, child, nodes[child].stack, nodes[child].location,
                             outermost_level(walk->profile, nodes[child].location)));
}

static void step_up(struct walk *walk, struct place from)
{
    const struct profile *profile = walk->profile;
    bool is_outermost =
        from.level == outermost_level(profile, profile->stacks.items[from.stack].location);
    uint32_t stack = is_outermost ? profile_parent(profile, from.stack) : from.stack;
    if (stack != PROFILE_STACK_ROOT)
        vector_push(&walk->next,
                    place_at(profile, from.node, stack, profile->stacks.items[stack].location,
                             is_outermost ? 0 : from.level + 1));
}

/* Each stack's outermost frame of a chosen function. */
static void start_at_chosen(struct walk *walk)
{
    const struct call_tree *tree = &walk->selection->tree;
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        struct call_node at = tree->nodes.items[node];
        for (uint32_t level = outermost_level(walk->profile, at.location) + 1;
             at.location != PROFILE_NONE && level--;) {
            struct place place = place_at(walk->profile, node, at.stack, at.location, level);
            if (selection_has_function(walk->selection, place.function)) {
                vector_push(&walk->next, place);
                node = at.end - 1;
                break;
            }
        }
    }
}

/* Each sampled node's innermost frame, or with `from_chosen` its innermost of a chosen function. */
static void start_at_samples(struct walk *walk, bool from_chosen)
{
    const struct call_tree *tree = &walk->selection->tree;
    AUTO_VECTOR VECTOR(struct place) above = {0}; /* the chosen frames on the path to the node */
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        struct call_node at = tree->nodes.items[node];
        while (above.count && tree->nodes.items[vector_last(&above)->node].end <= node)
            above.count--;
        for (uint32_t level = 0;
             at.location != PROFILE_NONE && level <= outermost_level(walk->profile, at.location);
             level++) {
            struct place place = place_at(walk->profile, node, at.stack, at.location, level);
            if (!from_chosen || selection_has_function(walk->selection, place.function)) {
                vector_push(&above, place);
                break;
            }
        }
        bool sampled = false;
        for (size_t event = 0; event < tree->events; event++)
            sampled |= call_tree_self(tree, node, event).samples > 0;
        if (sampled && above.count) {
            vector_push(&walk->next, *vector_last(&above));
            vector_last(&walk->next)->node = node;
        }
    }
}

static int last_first(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    if (a->order != b->order)
        return COMPARE(a->order, b->order);
    int order = strcmp(b->label, a->label);
    return order ? order : COMPARE(b->function, a->function);
}

/* Makes a branch of each function in `next`, in the room of their parent's places if they fit. */
static void branch_out(struct walk *walk, const struct branch *parent)
{
    const struct selection *selection = walk->selection;
    size_t from = walk->pending.count, kept = from, needed = 0;
    vector_each (place, &walk->next) {
        uint32_t *number = &walk->branch_of[place->function + 1];
        if (!*number) {
            vector_push(&walk->pending,
                        (struct branch){.function = place->function, .depth = parent->depth + 1});
            *number = (uint32_t)walk->pending.count;
        }
        walk->pending.items[*number - 1].weight +=
            tally_at(walk, *place, selection->sort_event).weight;
        walk->pending.items[*number - 1].count++;
        if (walk->order == ORDER_SELF && is_innermost(walk, *place))
            walk->pending.items[*number - 1].order +=
                call_tree_self(&selection->tree, place->node, selection->sort_event).weight;
    }
    for (size_t i = from; i < walk->pending.count; i++) {
        struct branch branch = walk->pending.items[i];
        bool pruned =
            selection_percent(selection, selection->sort_event, branch.weight) < walk->limit;
        walk->pruned |= pruned;
        walk->branch_of[branch.function + 1] = pruned ? 0 : (uint32_t)kept + 1;
        if (pruned)
            continue;
        branch.label = branch.function == PROFILE_NONE
                           ? VIEW_CUT_LABEL
                           : walk->profile->functions.items[branch.function].label;
        if (walk->order == ORDER_OF_VIEW || walk->order == ORDER_TOTAL)
            branch.order = branch.weight;
        branch.first = needed += branch.count;
        walk->pending.items[kept++] = branch;
    }
    walk->pending.count = kept;

    size_t room = needed <= parent->count ? parent->first : walk->places.count;
    vector_resize(&walk->places, MAX_OF(walk->places.count, room + needed));
    for (; walk->next.count; walk->next.count--) {
        uint32_t number = walk->branch_of[vector_last(&walk->next)->function + 1];
        if (number)
            walk->places.items[room + --walk->pending.items[number - 1].first] =
                *vector_last(&walk->next);
    }
    for (size_t i = from; i < kept; i++) {
        walk->pending.items[i].first += room;
        walk->branch_of[walk->pending.items[i].function + 1] = 0;
    }
    if (kept - from > 1)
        qsort(walk->pending.items + from, kept - from, sizeof(struct branch), last_first);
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

static void add_row(struct walk *walk, const struct branch *branch)
{
    const struct call_tree *tree = &walk->selection->tree;
    struct table *table = walk->table;
    size_t row = table_add_row(table, branch->function, NULL, NULL);
    for (size_t i = branch->first; i < branch->first + branch->count; i++) {
        struct place place = walk->places.items[i];
        for (size_t event = 0; event < tree->events; event++) {
            tally_add(&table_total(table, row)[event], tally_at(walk, place, event));
            if (is_innermost(walk, place))
                tally_add(&table_self(table, row)[event], call_tree_self(tree, place.node, event));
        }
    }
    table_set_integer(table, row, DEPTH, branch->depth);
    table_set_flag(table, row, CUT, branch->function == PROFILE_NONE);
    if (branch->function == PROFILE_NONE)
        return;
    view_set_function(walk->profile, table, row, 0, branch->function);
    table_set_text(table, row, PATH, walk->profile->functions.items[branch->function].path);
    rows_set_range(walk->profile, table, row, START, branch->function);
}

static void step(struct walk *walk, struct place from)
{
    (walk->inverted ? step_up : step_down)(walk, from);
}

/* Steps past the function's calls to itself, whose own samples go to its row, the table's last. */
static void fold_recursion(struct walk *walk, uint32_t function)
{
    struct tally *self = table_self(walk->table, table_row_count(walk->table) - 1);
    size_t kept = 0;
    for (size_t i = 0; i < walk->next.count; i++) {
        struct place place = walk->next.items[i];
        if (place.function != function) {
            walk->next.items[kept++] = place;
            continue;
        }
        for (size_t event = 0; is_innermost(walk, place) && event < walk->table->event_count;
             event++)
            tally_add(&self[event], call_tree_self(&walk->selection->tree, place.node, event));
        step(walk, place);
    }
    walk->next.count = kept;
}

static void walk_tree(struct walk *walk, bool from_chosen)
{
    if (walk->inverted)
        start_at_samples(walk, from_chosen);
    else if (from_chosen)
        start_at_chosen(walk);
    else
        step_down(walk, (struct place){0});
    struct branch branch = {0};
    for (branch_out(walk, &branch); next_branch(walk, &branch); branch_out(walk, &branch)) {
        add_row(walk, &branch);
        for (size_t i = branch.first; i < branch.first + branch.count; i++)
            step(walk, walk->places.items[i]);
        if (walk->folds_recursion)
            fold_recursion(walk, branch.function);
    }
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    bool by_default = !settings->has_limit && !settings->top;
    AUTO_FREE uint32_t *branch_of =
        must_calloc(selection->profile->functions.count + 1, sizeof *branch_of);
    struct walk walk = {.selection = selection,
                        .table = table,
                        .profile = selection->profile,
                        .limit = by_default ? settings->wishes.branch_limit : settings->limit,
                        .top = settings->top,
                        .order = settings->order,
                        .folds_recursion = settings->wishes.laid_out,
                        .inverted = settings->inverted,
                        .branch_of = branch_of};
    view_warn_without_stacks(selection);
    view_add_function_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    walk_tree(&walk, settings->functions.count);
    if (walk.pruned && walk.pending.count)
        table_note(table, "The tree stops at --top %zu.", walk.top);
    else if (walk.pruned)
        table_note(table, "Branches below %g%% are left out; -l sets that limit.", walk.limit);
    vector_free(&walk.places);
    vector_free(&walk.next);
    vector_free(&walk.pending);
}

const struct view view_tree = {"tree", build, tree_print, VIEW_LIMITS_ITSELF};
