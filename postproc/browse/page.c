#include "postproc/browse/page.h"

#include "common/base/hash.h"
#include "postproc/render/grid.h"
#include "postproc/views/tree_text.h"

#define HEADINGS_MAX 3
/* Percent. */
#define OPEN_FROM 5

void page_free(struct page *page)
{
    table_free(&page->table);
    free(page->text);
    vector_free(&page->all);
    vector_free(&page->lines);
    vector_free(&page->branches);
    *page = (struct page){0};
}

static void split_lines(struct page *page, size_t size, const row_mark_vector *marks)
{
    for (size_t at = 0, mark = 0, length; at < size; at += length + 1) {
        bool is_row = mark < marks->count && marks->items[mark].at == at;
        length = strcspn(page->text + at, "\n");
        if (is_row && !mark && page->all.count <= HEADINGS_MAX)
            page->headings = page->all.count;
        vector_push(&page->all,
                    (struct page_line){{(const uint8_t *)page->text + at, length},
                                       is_row ? marks->items[mark++].row : PAGE_NO_ROW});
    }
    page_filter(page, NULL);
}

void page_print(struct page *page, struct rendering to, view_printer *print)
{
    AUTO_VECTOR row_mark_vector marks = {0};
    size_t size = 0;
    to.marks = &marks;
    to.terminal.colour = true;
    to.out = open_memstream(&page->text, &size);
    if (!to.out)
        return;
    if (print)
        print(&to, &page->table);
    vector_each (note, &page->table.notes)
        print_line(&to, STYLE_FAINT, "%s", *note);
    fclose(to.out);
    split_lines(page, size, &marks);
}

void page_set_text(struct page *page, struct bytes text)
{
    page->text = must_strndup(text.size ? (const char *)text.data : "", text.size);
    split_lines(page, strlen(page->text), &(row_mark_vector){0});
}

bool page_matches(const struct page *page, struct page_line line, const char *search)
{
    const struct table *table = &page->table;
    if (line.row == PAGE_NO_ROW) {
        AUTO_FREE char *text = must_strndup((const char *)line.text.data, line.text.size);
        return strcasestr(text, search);
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_spec *spec = &table->columns.items[i].spec;
        bool is_shown =
            spec->title ||
            (spec->key && (!strcmp(spec->key, "text") || !strcmp(spec->key, "function")));
        const char *text =
            is_shown && spec->type == COLUMN_TEXT ? table_text(table, line.row, i) : NULL;
        if (text && strcasestr(text, search))
            return true;
    }
    return false;
}

void page_filter(struct page *page, const char *search)
{
    page->lines.count = 0;
    vector_each (line, &page->all)
        if (!search || line->row == PAGE_NO_ROW || page_matches(page, *line, search))
            vector_push(&page->lines, *line);
}

const char *page_name(const struct page *page, uint32_t row, const char *key)
{
    const struct table *table = &page->table;
    size_t column = row == PAGE_NO_ROW ? TABLE_NO_COLUMN : table_find_column(table, key);
    const char *name = table_text(table, row, column);
    if (name || column >= table->columns.count - 1 || !table->columns.count)
        return name;
    struct column_spec next = table->columns.items[column + 1].spec;
    return !next.key && next.type == COLUMN_TEXT ? table_text(table, row, column + 1) : NULL;
}

int64_t page_number(const struct page *page, uint32_t row, const char *key)
{
    const union cell *cell =
        row == PAGE_NO_ROW ? NULL
                           : table_cell(&page->table, row, table_find_column(&page->table, key));
    return cell ? cell->integer : -1;
}

void page_hash_branches(struct page *page, const struct profile *profile)
{
    AUTO_VECTOR u64_vector path = {0};
    size_t depth = table_find_column(&page->table, "depth");
    for (size_t row = 0; row < table_row_count(&page->table); row++) {
        uint32_t key = page->table.keys.items[row];
        const struct profile_function *function =
            key == PROFILE_NONE ? NULL : &profile->functions.items[key];
        const char *name = !function ? "" : function->name ? function->name : function->label;
        vector_resize(&path, (size_t)table_cell(&page->table, row, depth)->integer - 1);
        uint64_t hash = hash_bytes(name, strlen(name), path.count ? *vector_last(&path) : 1);
        vector_push(&path, hash);
        vector_push(&page->branches, hash);
    }
}

void page_fold_branches(struct page *page, const struct selection *selection,
                        const struct map *toggled)
{
    struct table *table = &page->table;
    size_t count = table_row_count(table), depth = table_find_column(table, "depth");
    size_t folded = table_add_column(table, (struct column_spec){TREE_FOLDED, NULL, COLUMN_FLAG});
    AUTO_VECTOR u32_vector kept = {0};
    for (uint32_t row = 0, next; row < count; row = next) {
        bool is_heavy =
            selection_percent(selection, selection->sort_event,
                              table_total(table, row)[selection->sort_event].weight) >= OPEN_FROM;
        bool is_open = is_heavy == (map_get(toggled, page->branches.items[row], 0) == MAP_NONE);
        for (next = row + 1;
             !is_open && next < count &&
             table_cell(table, next, depth)->integer > table_cell(table, row, depth)->integer;)
            next++;
        if (next > row + 1)
            table_set_flag(table, row, folded, true);
        page->branches.items[kept.count] = page->branches.items[row];
        vector_push(&kept, row);
    }
    table_keep(table, kept.items, kept.count);
}
