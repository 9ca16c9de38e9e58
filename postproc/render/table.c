#include "postproc/render/table.h"

#include <math.h>

#include "common/base/text.h"
#include "postproc/profile/sort.h"

void table_free(struct table *table)
{
    vector_each (column, &table->columns) {
        vector_free(&column->cells);
        vector_free(&column->present);
    }
    vector_free(&table->columns);
    vector_free(&table->keys);
    vector_free(&table->counts);
    vector_free(&table->notes);
    if (table->free_extra)
        table->free_extra(table->extra);
    arena_free(&table->arena);
    *table = (struct table){.event_count = table->event_count};
}

size_t table_add_column(struct table *table, struct column_spec spec)
{
    vector_add(&table->columns)->spec = spec;
    return table->columns.count - 1;
}

size_t table_add_columns(struct table *table, const struct column_spec *specs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_add_column(table, specs[i]);
    return table->columns.count - count;
}

size_t table_find_column(const struct table *table, const char *key)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_spec *spec = &table->columns.items[i].spec;
        if (!spec->group && text_equal(spec->key, key))
            return i;
    }
    return TABLE_NO_COLUMN;
}

size_t table_add_row(struct table *table, uint32_t key, const struct tally *self,
                     const struct tally *total)
{
    vector_reserve(&table->counts, 2 * table->event_count + 1);
    for (size_t i = 0; i < table->event_count; i++)
        table->counts.items[table->counts.count++] = self ? self[i] : (struct tally){0};
    for (size_t i = 0; i < table->event_count; i++)
        table->counts.items[table->counts.count++] = total ? total[i] : (struct tally){0};
    vector_push(&table->keys, key);
    return table->keys.count - 1;
}

static void set_cell(struct table *table, size_t row, size_t index, bool present, union cell cell)
{
    struct column *column = &table->columns.items[index];
    if (row >= column->cells.count) {
        if (!present)
            return;
        /* Ahead of need, since rows are mostly set one after another. */
        vector_resize(&column->cells, row + 64);
        vector_resize(&column->present, row + 64);
    }
    column->cells.items[row] = cell;
    column->present.items[row] = present;
}

void table_set_text(struct table *table, size_t row, size_t column, const char *text)
{
    set_cell(table, row, column, text != NULL, (union cell){.text = text});
}

void table_set_texts(struct table *table, size_t row, size_t column, const string_vector *texts)
{
    set_cell(table, row, column, texts != NULL, (union cell){.texts = texts});
}

void table_set_integer(struct table *table, size_t row, size_t column, int64_t integer)
{
    set_cell(table, row, column, true, (union cell){.integer = integer});
}

void table_set_address(struct table *table, size_t row, size_t column, uint64_t address)
{
    set_cell(table, row, column, true, (union cell){.address = address});
}

void table_set_number(struct table *table, size_t row, size_t column, double number)
{
    set_cell(table, row, column, isfinite(number), (union cell){.number = number});
}

void table_set_flag(struct table *table, size_t row, size_t column, bool flag)
{
    set_cell(table, row, column, true, (union cell){.flag = flag});
}

void table_set_counts(struct table *table, size_t row, size_t column, const int64_t *counts)
{
    const int64_t *copy = arena_copy(&table->arena, counts, table->event_count * sizeof *counts);
    set_cell(table, row, column, true, (union cell){.counts = copy});
}

const union cell *table_cell(const struct table *table, size_t row, size_t column)
{
    if (column == TABLE_NO_COLUMN)
        return NULL;
    const struct column *cells = &table->columns.items[column];
    return row < cells->cells.count && cells->present.items[row] ? &cells->cells.items[row] : NULL;
}

const char *table_text(const struct table *table, size_t row, size_t column)
{
    const union cell *cell = table_cell(table, row, column);
    return cell ? cell->text : NULL;
}

void table_note(struct table *table, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    vector_push(&table->notes, arena_string(&table->arena, text));
}

bool table_next_rows(const struct table *shown)
{
    struct table *table = (struct table *)shown;
    if (!table->add_next_rows || !table_row_count(table))
        return false;
    vector_each (column, &table->columns)
        column->cells.count = column->present.count = 0;
    table->keys.count = table->counts.count = table->notes.count = 0;
    arena_free(&table->arena);
    table->add_next_rows(table);
    return table_row_count(table);
}

static void keep_cells(struct column *column, const uint32_t *rows, size_t count)
{
    if (!column->cells.count)
        return;
    struct column kept = {.spec = column->spec};
    vector_resize(&kept.cells, count);
    vector_resize(&kept.present, count);
    for (size_t i = 0; i < count; i++) {
        if (rows[i] < column->cells.count) {
            kept.cells.items[i] = column->cells.items[rows[i]];
            kept.present.items[i] = column->present.items[rows[i]];
        }
    }
    vector_free(&column->cells);
    vector_free(&column->present);
    *column = kept;
}

void table_keep(struct table *table, const uint32_t *rows, size_t count)
{
    vector_each (column, &table->columns)
        keep_cells(column, rows, count);
    struct table kept = {.event_count = table->event_count};
    for (size_t i = 0; i < count; i++)
        table_add_row(&kept, table->keys.items[rows[i]], table_self(table, rows[i]),
                      table_total(table, rows[i]));
    vector_free(&table->keys);
    vector_free(&table->counts);
    table->keys = kept.keys;
    table->counts = kept.counts;
}

static int compare_cells(enum column_type type, const union cell *a, const union cell *b)
{
    if (!a || !b)
        return !a - !b;
    switch (type) {
    case COLUMN_TEXT:
        return a->text == b->text ? 0 : strcmp(a->text, b->text);
    case COLUMN_INTEGER:
        return COMPARE(a->integer, b->integer);
    case COLUMN_ADDRESS:
        return COMPARE(a->address, b->address);
    case COLUMN_NUMBER:
        return COMPARE(a->number, b->number);
    case COLUMN_FLAG:
        return COMPARE(a->flag, b->flag);
    default:
        return 0;
    }
}

static int break_tie(const void *left, const void *right, void *context)
{
    const struct table *table = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    for (size_t i = 0; i < 2 * table->event_count; i++)
        if (table_self(table, a)[i].weight != table_self(table, b)[i].weight)
            return COMPARE(table_self(table, b)[i].weight, table_self(table, a)[i].weight);
    for (size_t i = 0; i < table->columns.count; i++) {
        int order = compare_cells(table->columns.items[i].spec.type, table_cell(table, a, i),
                                  table_cell(table, b, i));
        if (order)
            return order;
    }
    return COMPARE(a, b);
}

void table_sort(struct table *table, size_t event, enum table_order order)
{
    size_t count = table_row_count(table);
    size_t first = event + (order == TABLE_BY_TOTAL ? table->event_count : 0);
    size_t second = event + (order == TABLE_BY_TOTAL ? 0 : table->event_count);
    AUTO_FREE struct sort_item *items = must_realloc(NULL, count + 1, sizeof *items);
    AUTO_FREE uint32_t *rows = must_realloc(NULL, count + 1, sizeof *rows);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (struct sort_item){~table_self(table, i)[second].weight, i};
    sort_items(items, count);
    for (size_t i = 0; i < count; i++)
        items[i].key = ~table_self(table, items[i].value)[first].weight;
    sort_items(items, count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        uint64_t weight = table_self(table, items[start].value)[second].weight;
        for (; end < count && items[end].key == items[start].key &&
               table_self(table, items[end].value)[second].weight == weight;
             end++)
            rows[end] = items[end].value;
        qsort_r(rows + start, end - start, sizeof *rows, break_tie, table);
    }
    table_keep(table, rows, count);
}

static int compare_names(const void *left, const void *right, void *context)
{
    const struct table *table = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_spec *spec = &table->columns.items[i].spec;
        int order =
            spec->title && spec->type == COLUMN_TEXT
                ? compare_cells(COLUMN_TEXT, table_cell(table, a, i), table_cell(table, b, i))
                : 0;
        if (order)
            return order;
    }
    return COMPARE(a, b);
}

void table_sort_by_name(struct table *table)
{
    size_t count = table_row_count(table);
    AUTO_FREE uint32_t *rows = must_calloc(count, sizeof *rows);
    for (uint32_t i = 0; i < count; i++)
        rows[i] = i;
    qsort_r(rows, count, sizeof *rows, compare_names, table);
    table_keep(table, rows, count);
}
