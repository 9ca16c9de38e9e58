/* The half of compare.h that turns changes into rows and prints them. */
#include <math.h>

#include "postproc/compare/changes.h"
#include "postproc/profile/explain.h"
#include "postproc/render/grid.h"

/* These follow the columns that say what a row is. */
enum {
    BASE,
    DELTA,
    SIGNIFICANT,
    BASE_VALUE,
    VALUE,
    DELTA_VALUE,
    DELTA_PERCENT,
    P_VALUE,
    CHANGE_COLUMNS
};

static const struct column_spec change_columns[] = {
    {"base", NULL, COLUMN_COUNTS},          {"delta", NULL, COLUMN_COUNTS},
    {"significant", NULL, COLUMN_FLAG},     {"base_value", NULL, COLUMN_NUMBER},
    {"value", NULL, COLUMN_NUMBER},         {"delta_value", NULL, COLUMN_NUMBER},
    {"delta_percent", NULL, COLUMN_NUMBER}, {"p_value", NULL, COLUMN_NUMBER},
};

static const struct column_spec function_columns[] = {
    {"function", NULL, COLUMN_TEXT},   {NULL, "Function", COLUMN_TEXT},
    {"module", "Module", COLUMN_TEXT}, {"path", NULL, COLUMN_TEXT},
    {"inlined", NULL, COLUMN_FLAG},
};

static const struct column_spec module_columns[] = {
    {"module", "Module", COLUMN_TEXT}, {"kind", "Kind", COLUMN_TEXT},
    {"file", NULL, COLUMN_TEXT},       {"names_from", NULL, COLUMN_TEXT},
    {"lines_from", NULL, COLUMN_TEXT}, {"problem", NULL, COLUMN_TEXT},
};

static const struct column_spec edge_columns[] = {
    {"caller", NULL, COLUMN_TEXT},
    {NULL, "Caller", COLUMN_TEXT},
    {"caller_module", NULL, COLUMN_TEXT},
    {"caller_path", NULL, COLUMN_TEXT},
    {"callee", NULL, COLUMN_TEXT},
    {NULL, "Callee", COLUMN_TEXT},
    {"callee_module", "Module", COLUMN_TEXT},
    {"callee_path", NULL, COLUMN_TEXT},
};

enum {
    SUBJECT_COLUMNS = 4
};

static struct subject set_subject(const struct comparison *comparison, struct table *table,
                                  size_t row, size_t column, uint32_t pair)
{
    struct subject subject = changes_function(comparison, pair, &table->arena);
    const char *texts[SUBJECT_COLUMNS] = {subject.name, subject.label, subject.module,
                                          subject.path};
    for (size_t i = 0; i < SUBJECT_COLUMNS; i++)
        table_set_text(table, row, column + i, texts[i]);
    return subject;
}

static void describe_edge(const struct comparison *comparison, struct table *table, size_t row,
                          struct edge edge)
{
    if (edge_has_caller(edge))
        set_subject(comparison, table, row, 0, edge.caller);
    else
        table_set_text(table, row, 1, view_no_caller_label(edge));
    set_subject(comparison, table, row, SUBJECT_COLUMNS, edge.callee);
}

static void describe_module(const struct comparison *comparison, struct table *table, size_t row,
                            uint32_t pair)
{
    const struct match *match = &comparison->matching.modules.pairs.items[pair];
    const struct selection *selection = comparison->selections[match_side(match)];
    uint32_t index = match->index[match_side(match)];
    const struct profile_module *module = &selection->profile->modules.items[index];
    const char *names_from = explain_names_from(module);
    const char *texts[] = {
        module->name,
        module_kind_name(module->info.kind),
        index == PROFILE_NO_MAPPING ? NULL : module->info.path,
        names_from,
        explain_lines_from(module),
        names_from ? NULL
                   : unnamed_reason_name(
                         explain_unnamed(selection->profile, index, selection->texts).reason),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        table_set_text(table, row, i, texts[i]);
}

/* The change is in the new side's samples, so it is self - base when rates and runs are equal. */
static void set_counts(const struct comparison *comparison, const struct changes *changes,
                       bool totals, struct table *table, size_t row)
{
    const struct selection *selection = comparison->selections[SIDE_NEW];
    const struct tally *own = totals ? table_total(table, row) : table_self(table, row);
    const struct tally *others = (totals ? aggregate_total : aggregate_self)(
        changes->counts[SIDE_BASE], table->keys.items[row]);
    double scale = (double)comparison->repetitions[SIDE_NEW].count /
                   (double)comparison->repetitions[SIDE_BASE].count;
    int64_t base[PROFILE_EVENTS_MAX], delta[PROFILE_EVENTS_MAX];
    for (size_t i = 0; i < table->event_count; i++) {
        struct tally other = comparison->base_events[i] == PROFILE_NONE
                                 ? (struct tally){0}
                                 : others[comparison->base_events[i]];
        struct tally all = selection->events[i].total;
        double expected =
            scale * (all.weight ? (double)other.weight * (double)all.samples / (double)all.weight
                                : (double)other.samples);
        base[i] = (int64_t)other.samples;
        delta[i] = llround(fmax((double)own[i].samples - expected, -0x1p62));
    }
    table_set_counts(table, row, table->columns.count - CHANGE_COLUMNS + BASE, base);
    table_set_counts(table, row, table->columns.count - CHANGE_COLUMNS + DELTA, delta);
}

static void set_change(const struct changes *changes, const struct change *change,
                       struct table *table, size_t row)
{
    size_t first = table->columns.count - CHANGE_COLUMNS;
    table_set_flag(table, row, first + SIGNIFICANT, change->significant);
    table_set_number(table, row, first + BASE_VALUE,
                     changes_value(changes, change->means[SIDE_BASE]));
    table_set_number(table, row, first + VALUE, changes_value(changes, change->means[SIDE_NEW]));
    table_set_number(table, row, first + DELTA_VALUE, changes_value(changes, change->delta));
    table_set_number(table, row, first + DELTA_PERCENT, changes_percent(changes, change->delta));
    table_set_number(table, row, first + P_VALUE, change->p_value);
}

static bool passes_limit(const struct changes *changes, const struct change *change, double percent)
{
    return 100 * change->means[SIDE_NEW] >= percent * changes->total.means[SIDE_NEW] ||
           changes_percent(changes, change->means[SIDE_BASE]) >= percent;
}

static void note_total(const struct changes *changes, struct table *table)
{
    const struct change *total = &changes->total;
    const size_t *runs = changes->experiment.repetitions;
    int decimals = changes->unit->decimals;
    table_note(table, "Total: %.*f %s against %.*f in the base, %+.2f%%, %s.", decimals,
               changes_value(changes, total->means[SIDE_NEW]), changes->unit_name, decimals,
               changes_value(changes, total->means[SIDE_BASE]),
               changes_percent(changes, total->delta),
               total->significant ? "significant" : "within noise");
    double detectable = changes_detectable(changes);
    if (isfinite(detectable))
        table_note(table,
                   "The smallest change of the total that these runs could detect is %.2f%%.",
                   detectable);
    else
        table_note(table, "These runs are too few to detect any change of the total.");
    if (runs[SIDE_NEW] + runs[SIDE_BASE] > 2)
        table_note(table,
                   "Values are means of %zu new and %zu base runs, and * marks a change beyond the "
                   "spread between them.",
                   runs[SIDE_NEW], runs[SIDE_BASE]);
    else
        table_note(table, "* marks a change beyond sampling noise. Give several runs on each side "
                          "to allow for the machine's noise too.");
}

void compare_build(const struct comparison *comparison, enum compare_by by, uint32_t event,
                   const struct view_settings *settings, struct table *table)
{
    AUTO_CHANGES struct changes changes = changes_of(comparison, settings, by, event);
    if (by == COMPARE_CALLS) {
        view_warn_without_stacks(comparison->selections[SIDE_NEW]);
        table_add_columns(table, edge_columns, COUNT_OF(edge_columns));
    } else if (by == COMPARE_MODULES) {
        table_add_columns(table, module_columns, COUNT_OF(module_columns));
    } else {
        table_add_columns(table, function_columns, COUNT_OF(function_columns));
    }
    table_add_columns(table, change_columns, CHANGE_COLUMNS);
    vector_each (key, &changes.order) {
        const struct change *change = &changes.rows.items[*key];
        if (!passes_limit(&changes, change, settings->limit) ||
            (settings->top && table_row_count(table) == settings->top)) {
            table->rows_left_out++;
            continue;
        }
        size_t row = table_add_row(table, *key, aggregate_self(changes.counts[SIDE_NEW], *key),
                                   aggregate_total(changes.counts[SIDE_NEW], *key));
        if (by == COMPARE_CALLS)
            describe_edge(comparison, table, row, changes.edges.list.items[*key]);
        else if (by == COMPARE_MODULES)
            describe_module(comparison, table, row, *key);
        else
            table_set_flag(table, row, SUBJECT_COLUMNS,
                           set_subject(comparison, table, row, 0, *key).inlined);
        set_counts(comparison, &changes, by == COMPARE_CALLS, table, row);
        set_change(&changes, change, table, row);
    }
    note_total(&changes, table);
}

static void print_change(struct grid *grid, const struct table *table, size_t row, int decimals)
{
    size_t first = table->columns.count - CHANGE_COLUMNS;
    bool significant = table_cell(table, row, first + SIGNIFICANT)->flag;
    double delta = table_cell(table, row, first + DELTA_VALUE)->number;
    enum style style = !significant ? STYLE_PLAIN : delta > 0 ? STYLE_HOT : STYLE_HEADING;
    buffer_printf(grid_cell(grid, STYLE_PLAIN), "%.*f", decimals,
                  table_cell(table, row, first + BASE_VALUE)->number);
    buffer_printf(grid_cell(grid, STYLE_PLAIN), "%.*f", decimals,
                  table_cell(table, row, first + VALUE)->number);
    buffer_printf(grid_cell(grid, style), "%+.*f", decimals, delta);
    buffer_printf(grid_cell(grid, style), "%+.2f%s",
                  table_cell(table, row, first + DELTA_PERCENT)->number, significant ? " *" : "  ");
}

void compare_print(const struct rendering *to, const struct table *table)
{
    static const char *const titles[] = {"Base", "New", "Change", "% of base"};
    int decimals =
        unit_of(&to->selection->profile->events.items[to->selection->sort_event])->decimals;
    AUTO_GRID struct grid grid = {0};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        grid_add_column(&grid, titles[i], GRID_RIGHT);
    vector_each (column, &table->columns)
        if (column->spec.title)
            grid_add_column(&grid, column->spec.title, GRID_NAME);
    for (size_t row = 0; row < table_row_count(table); row++) {
        grid_mark_row(&grid, row);
        print_change(&grid, table, row, decimals);
        for (size_t i = 0; i < table->columns.count; i++)
            if (table->columns.items[i].spec.title)
                grid_text(&grid, table_text(table, row, i));
    }
    grid_print(&grid, to);
}
