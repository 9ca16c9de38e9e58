/* The overview's sections about where in the code the time goes. */
#include "common/base/text.h"
#include "postproc/overview/overview.h"
#include "postproc/profile/own_code.h"
#include "postproc/render/grid.h"

#define OWN_ROWS 4
#define PATH_LINES 2
/* Percent. The path ends where it would follow less than this, or a third of its first call. */
#define PATH_SHARE_MIN 5

struct own_line {
    struct profile_frame frame;
    uint64_t weight;
};
typedef VECTOR(struct own_line) own_line_vector;

/* For each location, the index in `lines` of its innermost own frame, or PROFILE_NONE. */
static uint32_t *find_own_lines(const struct profile *profile, own_line_vector *lines)
{
    AUTO_FREE bool *is_own = must_calloc(profile->functions.count, sizeof *is_own);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        is_own[i] = own_code_has_function(profile, i);
    AUTO_MAP struct map index = {0};
    uint32_t *line_of = must_calloc(profile->locations.count, sizeof *line_of);
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct profile_frame *frame = profile_frames(profile, &profile->locations.items[i]);
        const struct profile_frame *end = frame + profile->locations.items[i].frame_count;
        while (frame < end && !is_own[frame->function])
            frame++;
        line_of[i] = frame == end ? PROFILE_NONE
                                  : map_intern(&index, (uintptr_t)frame->path,
                                               map_pair(frame->function, frame->line),
                                               (uint32_t)lines->count);
        if (line_of[i] == lines->count)
            vector_push(lines, (struct own_line){*frame});
    }
    return line_of;
}

static int heaviest_line_first(const void *left, const void *right)
{
    const struct own_line *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(map_pair(a->frame.function, a->frame.line),
                                            map_pair(b->frame.function, b->frame.line));
}

static int heaviest_function_first(const void *left, const void *right)
{
    const struct own_function *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : COMPARE(a->function, b->function);
}

void overview_find_own(struct overview *overview)
{
    const struct selection *selection = overview->to->selection;
    const struct call_tree *tree = &selection->tree;
    AUTO_VECTOR own_line_vector lines = {0};
    AUTO_FREE uint32_t *line_of = find_own_lines(selection->profile, &lines);
    AUTO_VECTOR VECTOR(struct call_node) above = {
        0}; /* the nodes on the path that have own frames */
    AUTO_FREE struct parallel_place *places = parallel_find_places(selection->profile);
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        struct call_node at = tree->nodes.items[node];
        while (above.count && vector_last(&above)->end <= node)
            above.count--;
        if (at.location != PROFILE_NONE && line_of[at.location] != PROFILE_NONE)
            vector_push(&above, at);
        uint64_t weight = call_tree_self(tree, node, selection->sort_event).weight;
        if (places && places[at.stack].role == PARALLEL_WAITING)
            continue;
        if (above.count && lines.items)
            lines.items[line_of[vector_last(&above)->location]].weight += weight;
        else
            overview->foreign += weight;
    }
    vector_sort(&lines, heaviest_line_first);
    AUTO_MAP struct map index = {0};
    vector_each (line, &lines) {
        uint32_t at = map_intern(&index, line->frame.function, 0, (uint32_t)overview->own.count);
        if (at == overview->own.count)
            vector_push(&overview->own,
                        (struct own_function){line->frame.function, 0, line->frame});
        overview->own.items[at].weight += line->weight;
    }
    vector_sort(&overview->own, heaviest_function_first);
    while (overview->own.count && !vector_last(&overview->own)->weight)
        overview->own.count--;
}

void overview_print_own(const struct overview *overview)
{
    const struct rendering *to = overview->to;
    const struct selection *selection = to->selection;
    AUTO_GRID struct grid grid = {0};
    grid_add_column(&grid, "      %", GRID_RIGHT);
    grid_add_column(
        &grid, selection->profile->has_stacks ? "Your code, with its library calls" : "Your code",
        GRID_NAME);
    grid_add_column(
        &grid, overview->own.count && overview->own.items[0].line.line ? "Hottest line" : "Module",
        GRID_PATH);
    for (size_t i = 0;
         i < MIN_OF(overview->own.count, overview->waits.rows.count ? OWN_ROWS / 2 : OWN_ROWS);
         i++) {
        struct own_function own = overview->own.items[i];
        const struct profile_function *function =
            &selection->profile->functions.items[own.function];
        double percent = selection_percent(selection, selection->sort_event, own.weight);
        if (i && percent < 1)
            break;
        grid_percent(&grid, percent);
        grid_text(&grid, function->label);
        if (own.line.path && own.line.line)
            buffer_printf(grid_cell(&grid, STYLE_PLAIN), "%s:%u", text_base_name(own.line.path),
                          own.line.line);
        else
            grid_text(&grid, selection->profile->modules.items[function->module].name);
    }
    if (!grid.cells.count)
        return;
    fputc('\n', to->out);
    grid_print(&grid, to);
}

/* The first rows of the tree view, for as long as each is its parent's main callee. */
static void find_path(const struct selection *selection, u32_vector *path, uint64_t *weight)
{
    extern const struct view view_tree;
    struct view_settings settings = {
        .wishes.laid_out = true, .has_limit = true, .limit = PATH_SHARE_MIN, .top = TRC_DEPTH_MAX};
    AUTO_TABLE struct table table = table_for(selection->profile);
    view_run(&view_tree, selection, &settings, &table);
    size_t depth = table_find_column(&table, "depth");
    for (size_t row = 0; row < table_row_count(&table); row++) {
        uint64_t total = table_total(&table, row)[selection->sort_event].weight;
        if ((size_t)table_cell(&table, row, depth)->integer != row + 1 ||
            total < table_total(&table, 0)[selection->sort_event].weight / 3)
            break;
        vector_push(path, table.keys.items[row]);
        *weight = total;
    }
}

static const char *label_of(const struct profile *profile, uint32_t function)
{
    return function == PROFILE_NONE ? VIEW_CUT_LABEL : profile->functions.items[function].label;
}

void overview_print_path(const struct overview *overview)
{
    const struct rendering *to = overview->to;
    const struct profile *profile = to->selection->profile;
    AUTO_VECTOR u32_vector path = {0};
    uint64_t weight = 0;
    if (profile->has_stacks && overview_waiting_share(overview) <= MOSTLY_WAITING)
        find_path(to->selection, &path, &weight);
    /* The user's frames tell the story, with the call that leaves them and the one at the end. */
    AUTO_VECTOR string_vector steps = {0};
    bool was_own = false, any_own = false;
    for (size_t i = 0; i < path.count; i++)
        any_own |= path.items[i] != PROFILE_NONE && own_code_has_function(profile, path.items[i]);
    for (size_t i = 0; i < path.count; i++) {
        bool own = path.items[i] != PROFILE_NONE && own_code_has_function(profile, path.items[i]);
        if (own || was_own || !any_own || i + 1 == path.count)
            vector_push(&steps, label_of(profile, path.items[i]));
        else if (steps.count && strcmp(*vector_last(&steps), "..."))
            vector_push(&steps, "...");
        was_own = own;
    }
    if (steps.count < 2)
        return;
    size_t room = to->terminal.width ? PATH_LINES * (to->terminal.width - 12) : SIZE_MAX;
    size_t first = steps.count - 1, used = strlen("Hottest path, 100%: ") + strlen(steps.items[0]) +
                                           strlen(steps.items[first]);
    while (first > 1 && (used += strlen(steps.items[first - 1]) + 3) < room)
        first--;
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%s%s", steps.items[0],
                  first > 1 && strcmp(steps.items[first], "...") ? " > ..." : "");
    for (; first < steps.count; first++)
        buffer_printf(&text, " > %s", steps.items[first]);
    fputc('\n', to->out);
    print_line(to, STYLE_PLAIN, "Hottest path, %.0f%%: %s",
               selection_percent(to->selection, to->selection->sort_event, weight),
               buffer_text(&text));
}
