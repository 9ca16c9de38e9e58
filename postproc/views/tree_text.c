/*
 * An only child stays at its parent's indent, after a ">". In such a chain, a function that comes
 * again is counted in its first row, which folds recursion through several functions.
 */
#include "postproc/views/tree_text.h"

#include "postproc/render/grid.h"

/* Deeper levels are indented by one blank in place of two. */
#define WIDE_LEVELS 8

struct shown_row {
    uint32_t parent, children, level;
    uint32_t chain; /* the row that its chain starts with */
    bool hidden;
};

/* The caller frees the rows. */
static struct shown_row *lay_out(const struct table *table, struct tally *self)
{
    size_t count = table_row_count(table), depth = table_find_column(table, "depth");
    struct shown_row *rows = must_calloc(count, sizeof *rows);
    AUTO_VECTOR u32_vector path = {0};
    for (uint32_t row = 0; row < count; row++) {
        vector_resize(&path, (size_t)table_cell(table, row, depth)->integer - 1);
        rows[row].parent = path.count ? *vector_last(&path) : PROFILE_NONE;
        if (path.count)
            rows[rows[row].parent].children++;
        vector_push(&path, row);
    }
    AUTO_MAP struct map firsts = {0};
    for (uint32_t row = 0; row < count; row++) {
        const struct shown_row *parent =
            rows[row].parent == PROFILE_NONE ? NULL : &rows[rows[row].parent];
        bool is_only = parent && parent->children == 1;
        rows[row].chain = is_only ? parent->chain : row;
        rows[row].level = parent ? parent->level + !is_only : 0;
        uint32_t first = map_intern(&firsts, rows[row].chain, table->keys.items[row], row);
        rows[row].hidden =
            first != row && !table_cell(table, row, table_find_column(table, TREE_FOLDED));
        first = rows[row].hidden ? first : row;
        for (size_t event = 0; event < table->event_count; event++)
            tally_add(&self[first * table->event_count + event], table_self(table, row)[event]);
    }
    return rows;
}

void tree_print(const struct rendering *to, const struct table *table)
{
    size_t count = table_row_count(table), modules = table_find_column(table, "module");
    size_t folded = table_find_column(table, TREE_FOLDED);
    if (!count)
        return;
    AUTO_FREE struct tally *self = must_calloc(count * table->event_count, sizeof *self);
    AUTO_FREE struct shown_row *rows = lay_out(table, self);
    AUTO_GRID struct grid grid = {0};
    grid_add_count_columns(&grid, to, true);
    grid_add_column(&grid, "Module", GRID_NAME);
    grid_add_column(&grid, to->settings->inverted ? "Function, then its callers" : "Function",
                    GRID_NAME);
    vector_last(&grid.columns)->is_subject = true;
    for (size_t row = 0; row < count; row++) {
        if (rows[row].hidden)
            continue;
        uint32_t function = table->keys.items[row], level = rows[row].level;
        grid_mark_row(&grid, row);
        grid_counts(&grid, to, self + row * table->event_count, table_total(table, row));
        grid_text(&grid, table_text(table, row, modules));
        buffer_printf(
            grid_cell(&grid, STYLE_PLAIN), "%*s%s%s", (int)(level + MIN_OF(level, WIDE_LEVELS)), "",
            table_cell(table, row, folded) ? "+ "
            : rows[row].chain == row       ? ""
                                           : "> ",
            function == PROFILE_NONE ? VIEW_CUT_LABEL
                                     : to->selection->profile->functions.items[function].label);
    }
    grid_print(&grid, to);
}
