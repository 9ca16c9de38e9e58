#include "gensyms/read/go_functions.h"

#include "common/base/map.h"

/* One function's lines, while they are added. */
struct lining {
    const struct go_table *table;
    struct go_memory memory;
    struct syms_builder *builder;
    struct go_function function;
    go_run_vector files, lines, inlines;
    struct map scopes; /* by the function's entry and the number of an inlined call */
    struct map paths;  /* by unit and file */
    struct buffer text;
};

static void lining_free(struct lining *lining)
{
    vector_free(&lining->files);
    vector_free(&lining->lines);
    vector_free(&lining->inlines);
    map_free(&lining->scopes);
    map_free(&lining->paths);
    buffer_free(&lining->text);
}

static size_t read_loaded(const void *object, uint64_t address, void *out, size_t size)
{
    struct cursor in = elf_object_loaded_at(object, address);
    size = MIN_OF(size, cursor_left(&in));
    cursor_copy(&in, out, size);
    return in.failure ? 0 : size;
}

bool go_functions_find(const struct elf_object *object, struct go_table *table)
{
    return object && object->image.type != ET_REL &&
           go_table_find(object->handle.elf, (struct go_memory){read_loaded, object}, table);
}

void go_functions_add_symbols(const struct elf_object *object, const struct go_table *table,
                              struct arena *arena, symbol_vector *symbols)
{
    struct go_memory memory = {read_loaded, object};
    AUTO_VECTOR go_run_vector runs = {0};
    AUTO_BUFFER struct buffer text = {0};
    struct go_function function;
    for (uint32_t i = 0; go_function_read(table, memory, i, &function); i++) {
        const char *name = go_name(table, memory, function.name, &text);
        go_runs(table, memory, &function, function.frame_sizes, &runs);
        /* Padding follows the last run. */
        uint64_t end = runs.count ? vector_last(&runs)->end : function.end;
        if (*name && end > function.entry)
            vector_push(symbols,
                        (struct symbol){
                            .start = function.entry,
                            .size = end - function.entry,
                            .limit = function.end,
                            .name = {(const uint8_t *)arena_string(arena, name), text.size},
                            .kind = SYMBOL_FUNCTION,
                            .reach = SYMBOL_GLOBAL,
                        });
    }
}

static uint32_t path_at(struct lining *lining, uint64_t address)
{
    int32_t file = go_runs_at(&lining->files, address);
    uint32_t *path = map_at(&lining->paths, lining->function.unit, (uint32_t)file);
    if (*path == MAP_NONE) {
        const char *text =
            go_file(lining->table, lining->memory, &lining->function, file, &lining->text);
        *path = *text ? string_pool_add(&lining->builder->strings, text) : 0;
    }
    return *path;
}

/* The innermost scope at an address, or 0 when the table is damaged. */
static uint32_t scope_at(struct lining *lining, uint64_t address, unsigned depth)
{
    struct syms_builder *builder = lining->builder;
    int32_t index = go_runs_at(&lining->inlines, address);
    uint32_t known = map_get(&lining->scopes, lining->function.entry, (uint32_t)index);
    if (known != MAP_NONE)
        return known;
    struct go_inlined_call call = {lining->function.name, lining->function.start_line};
    struct syms_scope_row row = {.path = path_at(lining, address)};
    if (index >= 0) {
        if (depth + 1 == SYMS_INLINE_DEPTH_MAX ||
            !go_inlined_call(lining->table, lining->memory, &lining->function, index, &call) ||
            !(row.parent = scope_at(lining, call.call, depth + 1)))
            return 0;
        row.call_path = path_at(lining, call.call);
        row.call_line = (uint32_t)MAX_OF(go_runs_at(&lining->lines, call.call), 0);
    }
    const char *name = go_name(lining->table, lining->memory, call.name, &lining->text);
    if (!*name)
        return 0;
    row.name = string_pool_add(&builder->strings, name);
    row.line = call.start_line;
    vector_push(&builder->scopes, row);
    return map_intern(&lining->scopes, lining->function.entry, (uint32_t)index,
                      (uint32_t)builder->scopes.count);
}

/* Where the run that holds `address` ends. `*next` only advances. */
static uint64_t run_end(const go_run_vector *runs, size_t *next, uint64_t address)
{
    while (*next < runs->count && runs->items[*next].end <= address)
        ++*next;
    return *next < runs->count ? runs->items[*next].end : UINT64_MAX;
}

static void add_function_lines(struct lining *lining, struct syms_function_row *row)
{
    const struct go_table *table = lining->table;
    struct go_function *function = &lining->function;
    uint32_t index = go_function_index(table, lining->memory, row->start);
    if (!go_function_read(table, lining->memory, index, function) || function->entry != row->start)
        return;
    go_runs(table, lining->memory, function, function->files, &lining->files);
    go_runs(table, lining->memory, function, function->lines, &lining->lines);
    go_runs(table, lining->memory, function, function->inlines, &lining->inlines);
    row->path = path_at(lining, function->entry);
    size_t file = 0, line = 0, call = 0;
    for (uint64_t at = function->entry, end;; at = end) {
        end = run_end(&lining->lines, &line, at);
        if (end == UINT64_MAX)
            break;
        end = MIN_OF(end, run_end(&lining->files, &file, at));
        end = MIN_OF(end, run_end(&lining->inlines, &call, at));
        struct syms_line_row added = {at, (uint32_t)(end - at), path_at(lining, at),
                                      (uint32_t)MAX_OF(lining->lines.items[line].value, 0),
                                      scope_at(lining, at, 0)};
        if (added.path && added.line && added.scope)
            vector_push(&lining->builder->lines, added);
    }
}

void go_functions_add_lines(const struct elf_object *object, const struct go_table *table,
                            const u64_vector *addresses, struct syms_builder *builder)
{
    CLEANUP(lining_free) struct lining lining = {table, {read_loaded, object}, builder};
    size_t next = 0;
    vector_each (row, &builder->functions) {
        if (addresses) {
            while (next < addresses->count && addresses->items[next] < row->start)
                next++;
            if (next == addresses->count || addresses->items[next] - row->start >= row->size)
                continue;
            vector_push(&builder->covers,
                        (struct syms_cover_row){row->start, row->size, SYMS_DETAIL_LINES});
        }
        add_function_lines(&lining, row);
    }
    if (!addresses)
        builder->header.covers_all |= SYMS_DETAIL_LINES;
}
