/* The source view as a text report. */
#include <inttypes.h>

#include "postproc/annotate/margin.h"
#include "postproc/annotate/source_view.h"

enum {
    TAB_WIDTH = 8,
    LINE_WIDTH = 6
};

static int64_t line_at(const struct table *table, size_t row)
{
    const union cell *cell = table_cell(table, row, SOURCE_COLUMN_LINE);
    return cell ? cell->integer : 0;
}

static void expand_tabs(const char *text, struct buffer *out)
{
    for (size_t column = 0; *text;) {
        AUTO_FREE char *run = must_strndup(text, strcspn(text, "\t"));
        buffer_append_text(out, run);
        column += terminal_text_width(run);
        text += strlen(run);
        if (!*text)
            break;
        text++;
        int spaces = TAB_WIDTH - column % TAB_WIDTH;
        buffer_printf(out, "%*s", spaces, "");
        column += spaces;
    }
}

static void print_row(struct margin *margin, size_t row)
{
    const struct table *table = margin->table;
    const char *text = table_text(table, row, SOURCE_COLUMN_TEXT);
    const char *calls = table_text(table, row, SOURCE_COLUMN_CALLS);
    margin_put_counts(margin, row);
    if (line_at(table, row))
        margin_printf(margin, STYLE_FAINT, "%*" PRId64 "  ", LINE_WIDTH, line_at(table, row));
    else
        margin_printf(margin, STYLE_FAINT, "%*s  ", LINE_WIDTH, "?");
    AUTO_BUFFER struct buffer expanded = {0};
    expand_tabs(text ? text : "", &expanded);
    margin_put(margin, margin_heat(margin, row), buffer_text(&expanded), 0);
    if (calls && margin_room(margin) > strlen("  [inlines ...]"))
        margin_printf(margin, STYLE_FAINT, "%s[inlines %s]", text ? "  " : "", calls);
    margin_end_line(margin);
}

static void print_excerpt(struct margin *margin, size_t first, size_t end)
{
    const struct table *table = margin->table;
    const char *path = table_text(table, first, SOURCE_COLUMN_PATH);
    const char *remark = table_text(table, first, SOURCE_COLUMN_REMARK);
    bool inlined = table_cell(table, first, SOURCE_COLUMN_INLINED)->flag;
    AUTO_FREE char *remarks = must_format("%s%s%s", inlined ? "inlined" : "",
                                          inlined && remark ? ", " : "", remark ? remark : "");
    margin_print_title(margin, first, end, *remarks ? remarks : NULL);
    margin_put_headings(margin);
    margin_printf(margin, STYLE_HEADING, "%*s  ", LINE_WIDTH, "Line");
    size_t room = margin_room(margin);
    if (path && room)
        terminal_append_fitted(&margin->line, path, room == SIZE_MAX ? 0 : room, CUT_START);
    margin_end_line(margin);
    for (size_t row = first; row < end; row++) {
        if (row > first && table_text(table, row, SOURCE_COLUMN_TEXT) &&
            line_at(table, row) != line_at(table, row - 1) + 1) {
            margin_put_blank(margin);
            margin_printf(margin, STYLE_FAINT, "%*s", LINE_WIDTH, "...");
            margin_end_line(margin);
        }
        print_row(margin, row);
    }
}

void source_view_print(const struct rendering *to, const struct table *table)
{
    AUTO_MARGIN struct margin margin = margin_for(to, table);
    size_t count = table_row_count(table);
    for (size_t first = 0, row = 1; row <= count; row++) {
        if (row < count && table->keys.items[row] == table->keys.items[first] &&
            table_text(table, row, SOURCE_COLUMN_PATH) ==
                table_text(table, first, SOURCE_COLUMN_PATH))
            continue;
        print_excerpt(&margin, first, row);
        first = row;
    }
}
