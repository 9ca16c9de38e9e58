#include "postproc/render/grid.h"

#include "common/base/text.h"
#include "postproc/render/numbers.h"
#include "postproc/render/units.h"

#define GAP 2
/* In a file nothing is cut, so a longer cell pushes its own row along instead of all the others. */
#define PADDED_WIDTH_MAX 64
#define SHRUNK_WIDTH_MIN 8
#define SUBJECT_WIDTH_MIN 16
#define SUBJECT_WIDTH_FAIR 30

void grid_free(struct grid *grid)
{
    vector_free(&grid->columns);
    vector_free(&grid->cells);
    vector_free(&grid->marks);
    buffer_free(&grid->text);
}

void grid_mark_row(struct grid *grid, size_t row)
{
    vector_push(&grid->marks, (struct row_mark){grid->cells.count, (uint32_t)row});
}

void grid_add_column(struct grid *grid, const char *title, enum grid_align align)
{
    vector_push(&grid->columns, (struct grid_column){.title = title, .align = align});
}

struct buffer *grid_cell(struct grid *grid, enum style style)
{
    buffer_put_u8(&grid->text, '\0');
    vector_push(&grid->cells, (struct grid_cell){grid->text.size, style});
    return &grid->text;
}

void grid_text(struct grid *grid, const char *text)
{
    buffer_append_text(grid_cell(grid, STYLE_PLAIN), text ? text : "");
}

void grid_count(struct grid *grid, uint64_t count)
{
    number_append_unsigned(grid_cell(grid, STYLE_PLAIN), count);
}

void grid_percent(struct grid *grid, double percent)
{
    number_append_fixed(grid_cell(grid, terminal_heat(percent)), percent, 2);
}

void grid_add_remark(struct grid *grid, const char *lead, const char *name)
{
    for (size_t i = 0, said = 0; name && i < grid->columns.count; i++) {
        struct buffer *cell = grid_cell(grid, STYLE_PLAIN);
        if ((vector_last(&grid->cells)->spills =
                 grid->columns.items[i].align == GRID_NAME && !said++))
            buffer_printf(cell, "  %s %s", lead, name);
    }
}

void grid_add_metric_columns(struct grid *grid, const struct rendering *to)
{
    for (size_t i = 0; i < to->selection->metric_count; i++)
        grid_add_column(grid, to->selection->metrics[i].name, GRID_RIGHT);
}

void grid_metrics(struct grid *grid, const struct rendering *to, const struct tally *tallies)
{
    for (size_t i = 0; i < to->selection->metric_count; i++)
        metric_append(grid_cell(grid, STYLE_PLAIN),
                      metric_value(&to->selection->metrics[i], tallies));
}

void grid_add_count_columns(struct grid *grid, const struct rendering *to, bool totals)
{
    vector_each (event, &to->selection->profile->events) {
        size_t first = grid->columns.count;
        const char *title = unit_of(event)->title;
        if (title)
            grid_add_column(grid, title, GRID_RIGHT);
        if (!title || to->settings->ticks)
            grid_add_column(grid, "Samples", GRID_RIGHT);
        grid_add_column(grid, totals ? "Self%" : "%", GRID_RIGHT);
        if (totals)
            grid_add_column(grid, "Total%", GRID_RIGHT);
        bool sorts = event == &to->selection->profile->events.items[to->selection->sort_event];
        for (size_t i = first; i < grid->columns.count; i++) {
            struct grid_column *column = &grid->columns.items[i];
            column->above = to->selection->profile->events.count > 1 ? event->name : NULL;
            column->spare = sorts ? 0 : i + 1 + totals == grid->columns.count ? 1 : 2;
        }
    }
    grid_add_metric_columns(grid, to);
}

void grid_counts(struct grid *grid, const struct rendering *to, const struct tally *self,
                 const struct tally *total_or_null)
{
    for (size_t i = 0; i < to->selection->profile->events.count; i++) {
        const struct unit *unit = unit_of(&to->selection->profile->events.items[i]);
        if (unit->title)
            unit_append_value(grid_cell(grid, STYLE_PLAIN), unit, self[i].weight, unit->decimals);
        if (!unit->title || to->settings->ticks)
            grid_count(grid, self[i].samples);
        grid_percent(grid, selection_percent(to->selection, i, self[i].weight));
        if (total_or_null)
            grid_percent(grid, selection_percent(to->selection, i, total_or_null[i].weight));
    }
    grid_metrics(grid, to, to->is_about_totals && total_or_null ? total_or_null : self);
}

/* The width of the columns from `first` on that share its upper heading; *end is the next one. */
static size_t span_of(const struct grid *grid, size_t first, size_t *end)
{
    const struct grid_column *columns = grid->columns.items;
    size_t width = 0;
    for (*end = first; *end < grid->columns.count && columns[*end].above == columns[first].above;
         ++*end)
        width += columns[*end].hidden ? 0 : GAP + columns[*end].width;
    return width ? width - GAP : 0;
}

static void widen_for_headings(struct grid *grid)
{
    for (size_t first = 0, end; first < grid->columns.count; first = end) {
        struct grid_column *column = &grid->columns.items[first];
        size_t span = span_of(grid, first, &end);
        size_t wanted = span && column->above ? terminal_text_width(column->above) : 0;
        while (span && column->hidden)
            column++;
        column->width += wanted > span ? wanted - span : 0;
    }
}

static void measure(struct grid *grid, size_t limit)
{
    const char *text = buffer_text(&grid->text);
    size_t count = grid->columns.count;
    vector_each (column, &grid->columns)
        column->width = terminal_text_width(column->title);
    for (size_t i = 0; i < grid->cells.count; i++) {
        struct grid_column *column = &grid->columns.items[i % count];
        size_t width =
            grid->cells.items[i].spills ? 0 : terminal_text_width(text + grid->cells.items[i].at);
        column->width = MAX_OF(column->width, MIN_OF(width, limit));
        column->filled += width > 0;
    }
    widen_for_headings(grid);
}

static size_t width_until(const struct grid *grid, const struct grid_column *last,
                          size_t name_width)
{
    size_t total = 0;
    for (const struct grid_column *column = grid->columns.items; column <= last; column++) {
        size_t width =
            column->align >= GRID_NAME ? MIN_OF(column->width, name_width) : column->width;
        total += column->hidden ? 0 : width + GAP;
    }
    return total - GAP;
}

/* Makes room up to `last`, at the cost of columns that are at least this spare. */
static void hide_spare_columns(struct grid *grid, const struct grid_column *last, unsigned spare,
                               size_t width)
{
    while (width_until(grid, last, SUBJECT_WIDTH_FAIR) > width) {
        struct grid_column *sparest = NULL;
        for (struct grid_column *column = grid->columns.items; column < last; column++)
            if (!column->hidden && column->spare >= (sparest ? sparest->spare : spare))
                sparest = column;
        if (!sparest)
            return;
        sparest->hidden = grid->clipped = true;
        widen_for_headings(grid);
    }
}

/* One that is mostly empty goes whenever a name would be cut, and any other for a narrow name. */
static void hide_optional_columns(struct grid *grid, const struct grid_column *subject,
                                  size_t width)
{
    for (;;) {
        struct grid_column *emptiest = NULL;
        vector_each (column, &grid->columns)
            if (column->optional && !column->hidden && column != subject &&
                (!emptiest || column->filled <= emptiest->filled))
                emptiest = column;
        bool sparse = emptiest && 2 * emptiest->filled * grid->columns.count < grid->cells.count;
        size_t others = width_until(grid, vector_last(&grid->columns), SIZE_MAX) - subject->width;
        if (!emptiest ||
            others + (sparse ? subject->width : MIN_OF(subject->width, SUBJECT_WIDTH_FAIR)) <=
                width)
            return;
        emptiest->hidden = true;
    }
}

/* What still does not fit afterwards is cut off at the right edge. */
static void shrink(struct grid *grid, size_t width)
{
    const struct grid_column *subject = NULL;
    vector_each (column, &grid->columns)
        if (column->is_subject ? !subject || !subject->is_subject
                               : !subject && column->align >= GRID_NAME)
            subject = column;
    if (!subject)
        return;
    hide_spare_columns(grid, vector_last(&grid->columns), 2, width);
    hide_optional_columns(grid, subject, width);
    hide_spare_columns(grid, subject, 1, width);
    for (size_t total = width_until(grid, vector_last(&grid->columns), SIZE_MAX); total > width;
         total--) {
        struct grid_column *widest = NULL;
        size_t most = 0;
        vector_each (column, &grid->columns) {
            bool matters = column == subject || column->is_subject;
            size_t size = column->width * (matters ? 1 : 3);
            size_t least = matters ? SUBJECT_WIDTH_MIN : SHRUNK_WIDTH_MIN;
            if (!column->hidden && column->align >= GRID_NAME && column->width > least &&
                size > most) {
                most = size;
                widest = column;
            }
        }
        if (!widest)
            return;
        widest->width--;
    }
}

/* A line as it is laid out. Blanks are held back, so that no line ends in any. */
struct line {
    const struct rendering *to;
    struct buffer out, cell;
    size_t used, blanks;
};

static void put(struct line *line, const char *text, const struct grid_column *column,
                enum style style)
{
    if (column->hidden)
        return;
    const struct terminal *terminal = &line->to->terminal;
    size_t at = line->used + line->blanks, room = 0;
    if (terminal->width) {
        room = at < terminal->width ? MIN_OF(column->width, terminal->width - at) : 0;
        /* Part of a number would be a wrong number, and a scrap of a name is no use. */
        if (!room ||
            (room < column->width && (column->align == GRID_RIGHT || room < SHRUNK_WIDTH_MIN)))
            text = "";
    }
    line->cell.size = 0;
    size_t width = terminal_append_fitted(&line->cell, text, room,
                                          column->align == GRID_PATH ? CUT_START : CUT_SCOPE);
    size_t padding = column->width > width ? column->width - width : 0;
    line->blanks += column->align == GRID_RIGHT ? padding : 0;
    if (line->cell.size) {
        memset(buffer_reserve(&line->out, line->blanks), ' ', line->blanks);
        line->out.size += line->blanks;
        line->used += line->blanks + width;
        line->blanks = 0;
        bool styled = terminal->colour && style != STYLE_PLAIN;
        if (styled)
            buffer_append_text(&line->out, terminal_style(terminal, style));
        buffer_append(&line->out, line->cell.data, line->cell.size);
        if (styled)
            buffer_append_text(&line->out, terminal_style(terminal, STYLE_PLAIN));
    }
    line->blanks += GAP + (column->align == GRID_RIGHT ? 0 : padding);
}

static void end_line(struct line *line)
{
    buffer_put_u8(&line->out, '\n');
    fwrite(line->out.data, 1, line->out.size, line->to->out);
    line->out.size = line->used = line->blanks = 0;
}

static void print_headings(const struct grid *grid, struct line *line)
{
    for (size_t first = 0, end; first < grid->columns.count; first = end) {
        const char *above = grid->columns.items[first].above;
        struct grid_column span = {.align = GRID_RIGHT, .width = span_of(grid, first, &end)};
        span.hidden = !span.width;
        put(line, above ? above : "", &span, STYLE_HEADING);
    }
    if (line->out.size)
        end_line(line);
    line->blanks = 0;
    vector_each (column, &grid->columns)
        put(line, column->title, column, STYLE_HEADING);
    end_line(line);
    if (!grid->ruled)
        return;
    vector_each (column, &grid->columns) {
        size_t width = MIN_OF(terminal_text_width(column->title), column->width);
        AUTO_FREE char *rule = memset(must_calloc(width + 1, 1), '=', width);
        put(line, rule, column, STYLE_FAINT);
    }
    end_line(line);
}

void grid_print(struct grid *grid, const struct rendering *to)
{
    size_t count = grid->columns.count;
    if (!count)
        return;
    measure(grid, to->terminal.width ? to->terminal.width : PADDED_WIDTH_MAX);
    if (to->terminal.width)
        shrink(grid, to->terminal.width);
    struct line line = {.to = to};
    print_headings(grid, &line);
    const char *text = buffer_text(&grid->text);
    for (size_t i = 0, mark = 0; i < grid->cells.count; i++) {
        if (mark < grid->marks.count && grid->marks.items[mark].at == i)
            render_mark_row(to, grid->marks.items[mark++].row);
        struct grid_cell cell = grid->cells.items[i];
        struct grid_column whole = {.align = GRID_NAME,
                                    .width = cell.spills ? terminal_text_width(text + cell.at) : 0};
        put(&line, text + cell.at, cell.spills ? &whole : &grid->columns.items[i % count],
            cell.style);
        if (i % count == count - 1)
            end_line(&line);
    }
    buffer_free(&line.out);
    buffer_free(&line.cell);
    if (width_until(grid, vector_last(&grid->columns), SIZE_MAX) > to->terminal.width &&
        to->terminal.width)
        grid->clipped = true;
    if (grid->clipped && !to->marks)
        print_line(to, STYLE_FAINT, "(some columns do not fit; see --width)");
}

/* How much of the text goes on a line: up to a blank, or all of a word that is longer than it. */
static size_t wrap_point(const char *text, size_t width)
{
    if (!width || strnlen(text, width + 1) <= width)
        return strlen(text);
    size_t indent = strspn(text, " ");
    for (size_t at = width; at > indent; at--)
        if (text[at] == ' ')
            return at;
    return indent + strcspn(text + indent, " ");
}

void print_line(const struct rendering *to, enum style style, const char *format, ...)
{
    AUTO_FREE char *raw = FORMAT_ARGUMENTS(format);
    AUTO_BUFFER struct buffer printable = {0};
    text_append_printable(&printable, raw);
    const char *text = buffer_text(&printable);
    struct terminal terminal = {.colour = to->terminal.colour && style != STYLE_PLAIN};
    int indent = 0, hanging = (int)strspn(text, " ") + 2;
    do {
        size_t width = to->terminal.width;
        size_t length = wrap_point(text, width > (size_t)indent ? width - indent : width);
        fprintf(to->out, "%*s%s%.*s%s\n", indent, "", terminal_style(&terminal, style), (int)length,
                text, terminal_style(&terminal, STYLE_PLAIN));
        text += length + strspn(text + length, " ");
        indent = hanging;
    } while (*text);
}

void print_command(const struct rendering *to, const char *lead, const char *format, ...)
{
    AUTO_FREE char *command = FORMAT_ARGUMENTS(format);
    struct rendering unwrapped = *to;
    unwrapped.terminal.width = 0;
    print_line(&unwrapped, STYLE_HEADING, "%s%s", lead, command);
}
