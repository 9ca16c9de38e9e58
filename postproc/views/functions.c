/* The functions view: a row for each function, inlined ones included, and each unnamed range. */
#include "common/base/text.h"
#include "postproc/views/rows.h"

enum {
    PATH = FUNCTION_COLUMNS,
    SOURCE,
    INLINED,
    START,
    END,
};

static const struct column_spec columns[] = {
    {"path", NULL, COLUMN_TEXT},
    {NULL, "Source", COLUMN_TEXT, COLUMN_PATH | COLUMN_OPTIONAL},
    {"inlined", "Inlined", COLUMN_FLAG, COLUMN_OPTIONAL},
    {"start", NULL, COLUMN_ADDRESS},
    {"end", NULL, COLUMN_ADDRESS},
};

static void describe(const struct row_source *source, struct table *table, size_t row)
{
    uint32_t index = table->keys.items[row];
    const struct profile_function *function = &source->selection->profile->functions.items[index];
    view_set_function(source->selection->profile, table, row, 0, index);
    table_set_text(table, row, PATH, function->path);
    table_set_text(table, row, SOURCE, function->path ? text_base_name(function->path) : NULL);
    table_set_flag(table, row, INLINED, function->symbol == PROFILE_NONE);
    rows_set_range(source->selection->profile, table, row, START, index);
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    AUTO(aggregate)
    struct aggregate *counts = aggregate_new(selection, aggregate_by_function, NULL);
    view_add_function_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    rows_fill(
        &(struct row_source){counts, NULL, NULL, describe, selection, settings, .by_rank = true},
        table);
}

const struct view view_functions = {"functions", build, .compared = COMPARE_FUNCTIONS};
