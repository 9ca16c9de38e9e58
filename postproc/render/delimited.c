/* CSV and TSV: a line of headings, then a line for each row. */
#include "postproc/render/delimited.h"

#include "common/base/text.h"
#include "postproc/render/numbers.h"
#include "postproc/render/render.h"
#include "postproc/render/units.h"

/* Printable text has no tab and no line end. A spreadsheet takes an apostrophe to mean "text". */
void delimited_append_text(struct buffer *out, const char *text, char separator)
{
    if (!text)
        return;
    bool quoted = separator != '\t' && strpbrk(text, ",;\"");
    char first = text[strspn(text, " \"")];
    if (quoted)
        buffer_put_u8(out, '"');
    if ((first && strchr("=+-@", first)) || (separator == '\t' && text[0] == '"'))
        buffer_put_u8(out, '\'');
    if (!quoted) {
        text_append_printable(out, text);
        return;
    }
    AUTO_BUFFER struct buffer printable = {0};
    text_append_printable(&printable, text);
    for (size_t i = 0; i < printable.size; i++) {
        if (printable.data[i] == '"')
            buffer_put_u8(out, '"');
        buffer_put_u8(out, printable.data[i]);
    }
    buffer_put_u8(out, '"');
}

struct sheet {
    const struct rendering *to;
    const struct table *table;
    char separator;
    struct buffer line;
    bool started; /* the line has a field */
};

static struct buffer *field(struct sheet *sheet)
{
    if (sheet->started)
        buffer_put_u8(&sheet->line, (uint8_t)sheet->separator);
    sheet->started = true;
    return &sheet->line;
}

static void put_text(struct sheet *sheet, const char *text)
{
    delimited_append_text(field(sheet), text, sheet->separator);
}

static void end_line(struct sheet *sheet)
{
    buffer_put_u8(&sheet->line, '\n');
    fwrite(sheet->line.data, 1, sheet->line.size, sheet->to->out);
    sheet->line.size = 0;
    sheet->started = false;
}

/* With several events, a column that is about one of them is EVENT:NAME. */
static void put_heading(struct sheet *sheet, size_t event, const char *group, const char *key)
{
    AUTO_BUFFER struct buffer heading = {0};
    if (event < sheet->table->event_count && sheet->table->event_count > 1)
        buffer_printf(&heading, "%s:", sheet->to->selection->profile->events.items[event].name);
    buffer_printf(&heading, "%s%s%s", group ? group : "", group ? "_" : "", key);
    put_text(sheet, buffer_text(&heading));
}

static void put_headings(struct sheet *sheet)
{
    static const char *const halves[] = {"self", "total"};
    for (size_t event = 0; event < sheet->table->event_count; event++) {
        for (size_t half = 0; half < COUNT_OF(halves); half++) {
            put_heading(sheet, event, halves[half],
                        unit_of(&sheet->to->selection->profile->events.items[event])->shown_name);
            put_heading(sheet, event, halves[half], "percent");
            put_heading(sheet, event, NULL, halves[half]);
        }
    }
    vector_each (column, &sheet->table->columns) {
        const struct column_spec *spec = &column->spec;
        if (spec->key && spec->type != COLUMN_COUNTS)
            put_heading(sheet, SIZE_MAX, spec->group, spec->key);
        for (size_t i = 0;
             spec->key && spec->type == COLUMN_COUNTS && i < sheet->table->event_count; i++)
            put_heading(sheet, i, spec->group, spec->key);
    }
    end_line(sheet);
}

static void put_tally(struct sheet *sheet, size_t event, struct tally tally)
{
    const struct unit *unit = unit_of(&sheet->to->selection->profile->events.items[event]);
    unit_append_value(field(sheet), unit, tally.weight, 2 * unit->decimals);
    number_append_fixed(field(sheet), selection_percent(sheet->to->selection, event, tally.weight),
                        4);
    number_append_unsigned(field(sheet), tally.samples);
}

static void put_cell(struct sheet *sheet, enum column_type type, const union cell *cell)
{
    if (type == COLUMN_COUNTS) {
        for (size_t i = 0; i < sheet->table->event_count; i++) {
            field(sheet);
            if (cell)
                number_append_signed(&sheet->line, cell->counts[i]);
        }
    } else if (!cell) {
        field(sheet);
    } else if (type == COLUMN_TEXT) {
        put_text(sheet, cell->text);
    } else if (type == COLUMN_TEXTS) {
        AUTO_BUFFER struct buffer joined = {0};
        vector_each (text, cell->texts)
            buffer_printf(&joined, "%s%s", joined.size ? "; " : "", *text);
        put_text(sheet, buffer_text(&joined));
    } else if (type == COLUMN_INTEGER) {
        number_append_signed(field(sheet), cell->integer);
    } else if (type == COLUMN_ADDRESS) {
        number_append_hex(field(sheet), cell->address);
    } else if (type == COLUMN_NUMBER) {
        buffer_printf(field(sheet), "%.12g", cell->number);
    } else {
        buffer_append_text(field(sheet), cell->flag ? "true" : "false");
    }
}

static void put_rows(struct sheet *sheet, const struct table *table)
{
    for (size_t row = 0; row < table_row_count(table); row++) {
        for (size_t event = 0; event < table->event_count; event++) {
            put_tally(sheet, event, table_self(table, row)[event]);
            put_tally(sheet, event, table_total(table, row)[event]);
        }
        for (size_t i = 0; i < table->columns.count; i++)
            if (table->columns.items[i].spec.key)
                put_cell(sheet, table->columns.items[i].spec.type, table_cell(table, row, i));
        end_line(sheet);
    }
}

static void render_delimited(const struct rendering *to, const struct table *table, char separator)
{
    struct sheet sheet = {.to = to, .table = table, .separator = separator};
    put_headings(&sheet);
    do
        put_rows(&sheet, table);
    while (!ferror(to->out) && table_next_rows(table));
    buffer_free(&sheet.line);
}

void render_tsv(const struct rendering *to, const struct table *table)
{
    render_delimited(to, table, '\t');
}

void render_csv(const struct rendering *to, const struct table *table)
{
    render_delimited(to, table, ',');
}
