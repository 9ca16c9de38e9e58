/* The waits view: where threads were off a CPU, why, and on what. */
#include "postproc/select/waits.h"

#include "postproc/profile/advice.h"
#include "postproc/render/grid.h"
#include "postproc/render/units.h"
#include "postproc/views/rows.h"

enum {
    REASON = FUNCTION_COLUMNS,
    CALL,
    OBJECT,
    HOLDER,
    HOLDER_LABEL,
    COUNT,
    LONGEST,
    IDLE,
};

static const struct column_spec columns[] = {
    {"reason"},
    {"call"},
    {"object"},
    {"holder"},
    {NULL},
    {"count", NULL, COLUMN_INTEGER},
    {"longest", NULL, COLUMN_NUMBER},
    {"idle", NULL, COLUMN_FLAG},
};

static void add_row(const struct selection *selection, const struct wait_row *wait,
                    struct table *table)
{
    const struct profile *profile = selection->profile;
    struct tally counts[PROFILE_EVENTS_MAX] = {0};
    for (size_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].kind == EVENT_KIND_WAIT ||
            profile->events.items[i].kind == EVENT_KIND_WALL)
            counts[i] = wait->time;
    size_t row = table_add_row(table, wait->function, counts, counts);
    view_set_function(profile, table, row, 0, wait->function);
    table_set_text(table, row, REASON, trc_reason_names[wait->reason]);
    table_set_text(table, row, CALL, wait->call);
    table_set_text(table, row, OBJECT, wait->object);
    table_set_flag(table, row, IDLE, wait->is_idle);
    if (wait->holder != PROFILE_NONE) {
        table_set_text(table, row, HOLDER, profile->functions.items[wait->holder].name);
        table_set_text(table, row, HOLDER_LABEL, profile->functions.items[wait->holder].label);
    }
    if (wait->count) {
        table_set_integer(table, row, COUNT, (int64_t)wait->count);
        table_set_number(table, row, LONGEST, (double)wait->longest / 1e9);
    }
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    (void)settings;
    view_add_function_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    AUTO_WAIT_SUMMARY struct wait_summary summary = waits_summarise(selection);
    vector_each (wait, &summary.rows)
        add_row(selection, wait, table);
    if (profile_event_of_kind(selection->profile, EVENT_KIND_WAIT) != PROFILE_NONE)
        return;
    AUTO_BUFFER struct buffer advice = {0};
    advice_append_again(&advice, selection->profile->runs.items, "--wall");
    table_note(table, "The trace has no waits; %s", buffer_text(&advice));
}

static void add_cells(struct grid *grid, const struct rendering *to, const struct table *table,
                      size_t row)
{
    const struct selection *selection = to->selection;
    uint64_t weight = table_self(table, row)[0].weight;
    const union cell *count = table_cell(table, row, COUNT);
    grid_mark_row(grid, row);
    unit_append_value(grid_cell(grid, STYLE_PLAIN), unit_of(selection->profile->events.items),
                      weight, 3);
    grid_percent(grid, selection_percent(selection, 0, weight));
    struct buffer *cell = grid_cell(grid, STYLE_PLAIN);
    if (count)
        buffer_printf(cell, "%lld", (long long)count->integer);
    cell = grid_cell(grid, STYLE_PLAIN);
    if (count)
        unit_append_duration(cell, table_cell(table, row, LONGEST)->number);
    grid_text(grid, table_text(table, row, 1));
    grid_text(grid, table_text(table, row, REASON));
    grid_text(grid, table_text(table, row, CALL));
    grid_text(grid, table_text(table, row, OBJECT));
    grid_add_remark(grid, "held by", table_text(table, row, HOLDER_LABEL));
}

static void print_part(const struct rendering *to, const struct table *table, bool idle)
{
    AUTO_GRID struct grid grid = {0};
    grid_add_column(&grid, "Seconds", GRID_RIGHT);
    grid_add_column(&grid, "Wall%", GRID_RIGHT);
    vector_last(&grid.columns)->optional = true;
    grid_add_column(&grid, "Count", GRID_RIGHT);
    grid_add_column(&grid, "Longest", GRID_RIGHT);
    grid_add_column(&grid, idle ? "Idle in" : "Waiting in", GRID_NAME);
    vector_last(&grid.columns)->is_subject = true;
    grid_add_column(&grid, "Reason", GRID_LEFT);
    grid_add_column(&grid, "Call", GRID_LEFT);
    vector_last(&grid.columns)->optional = true;
    grid_add_column(&grid, "On", GRID_PATH);
    vector_last(&grid.columns)->is_subject = true;
    bool follows = false;
    for (size_t row = 0; row < table_row_count(table); row++) {
        follows |= idle && !table_cell(table, row, IDLE)->flag;
        if (table_cell(table, row, IDLE)->flag == idle)
            add_cells(&grid, to, table, row);
    }
    if (grid.cells.count && follows)
        fputc('\n', to->out);
    if (grid.cells.count)
        grid_print(&grid, to);
}

static void print(const struct rendering *to, const struct table *table)
{
    print_part(to, table, false);
    print_part(to, table, true);
}

const struct view view_waits = {"waits", build, print, VIEW_FIXED_TEXT};
