/* The callers view: a row for each edge of the call graph. */
#include "postproc/render/grid.h"
#include "postproc/select/edges.h"
#include "postproc/views/rows.h"

/* The caller's columns, and then the same for the callee. */
enum {
    NAME,
    LABEL,
    MODULE,
    PATH,
    START,
    END,
    SIDE_COLUMNS,
    CUT = 2 * SIDE_COLUMNS,
};

static const struct column_spec columns[] = {
    {"caller", NULL, COLUMN_TEXT},
    {NULL, "Caller", COLUMN_TEXT, COLUMN_SHRINKS},
    {"caller_module", NULL, COLUMN_TEXT},
    {"caller_path", NULL, COLUMN_TEXT},
    {"caller_start", NULL, COLUMN_ADDRESS},
    {"caller_end", NULL, COLUMN_ADDRESS},
    {"callee", NULL, COLUMN_TEXT},
    {NULL, "Callee", COLUMN_TEXT, COLUMN_SHRINKS},
    {"callee_module", "Module", COLUMN_TEXT, COLUMN_SHRINKS},
    {"callee_path", NULL, COLUMN_TEXT},
    {"callee_start", NULL, COLUMN_ADDRESS},
    {"callee_end", NULL, COLUMN_ADDRESS},
    {"cut", NULL, COLUMN_FLAG},
};

static void free_edges(void *edges)
{
    edges_free(edges);
    free(edges);
}

static bool is_shown(const struct selection *selection, const struct view_settings *settings,
                     uint32_t function)
{
    return function < EDGE_FROM_CUT && rows_show_function(selection, settings, function);
}

static bool shows(const struct row_source *source, uint32_t key)
{
    struct edge edge = ((const struct edges *)source->context)->list.items[key];
    return is_shown(source->selection, source->settings, edge.caller) ||
           is_shown(source->selection, source->settings, edge.callee);
}

static void set_side(const struct profile *profile, struct table *table, size_t row, size_t column,
                     uint32_t function)
{
    view_set_function(profile, table, row, column + NAME, function);
    table_set_text(table, row, column + PATH, profile->functions.items[function].path);
    rows_set_range(profile, table, row, column + START, function);
}

static void describe(const struct row_source *source, struct table *table, size_t row)
{
    struct edge edge = ((const struct edges *)source->context)->list.items[table->keys.items[row]];
    if (edge_has_caller(edge))
        set_side(source->selection->profile, table, row, 0, edge.caller);
    else
        table_set_text(table, row, LABEL, view_no_caller_label(edge));
    set_side(source->selection->profile, table, row, SIDE_COLUMNS, edge.callee);
    table_set_flag(table, row, CUT, edge.caller == EDGE_FROM_CUT);
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    struct edges *edges = table->extra = must_calloc(1, sizeof *edges);
    table->free_extra = free_edges;
    view_warn_without_stacks(selection);
    AUTO(aggregate) struct aggregate *counts = edges_aggregate(selection, edges);
    table_add_columns(table, columns, COUNT_OF(columns));
    rows_fill(
        &(struct row_source){counts, edges, shows, describe, selection, settings, TABLE_BY_TOTAL},
        table);
}

static void print_side(const struct rendering *to, const struct table *table, bool callers)
{
    const struct edges *edges = table->extra;
    AUTO_VECTOR u32_vector rows = {0};
    for (uint32_t row = 0; row < table_row_count(table); row++) {
        struct edge edge = edges->list.items[table->keys.items[row]];
        if (is_shown(to->selection, to->settings, callers ? edge.callee : edge.caller))
            vector_push(&rows, row);
    }
    AUTO_BUFFER struct buffer names = {0};
    vector_each (name, &to->settings->functions)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", *name);
    print_line(to, STYLE_HEADING, "%s of %s%s", callers ? "Callers" : "Callees",
               buffer_text(&names), rows.count ? "" : ": none");
    if (rows.count)
        render_text_rows(to, table, rows.items, rows.count);
}

static void print(const struct rendering *to, const struct table *table)
{
    if (!to->settings->functions.count || !table_row_count(table)) {
        render_text(to, table);
        return;
    }
    print_side(to, table, true);
    fputc('\n', to->out);
    print_side(to, table, false);
}

const struct view view_callers = {"callers", build, print, .order = TABLE_BY_TOTAL,
                                  .compared = COMPARE_CALLS};
