#include "gensyms/dwarf/merge.h"

/* Where the function that holds the row is declared; for assembly, the file of the row itself. */
static uint32_t declaration_path(const struct syms_builder *unit, const struct syms_line_row *row)
{
    if (!row->scope)
        return row->path;
    const struct syms_scope_row *scope = &unit->scopes.items[row->scope - 1];
    uint32_t path = row->path;
    for (; scope->parent; scope = &unit->scopes.items[scope->parent - 1])
        path = scope->call_path;
    return scope->path ? scope->path : path;
}

static void set_function_paths(struct debug_merger *merger, const struct syms_builder *unit)
{
    const span_vector *spans = &merger->functions->spans;
    size_t next = 0;
    uint64_t last_end = 0;
    vector_each (row, &unit->lines) {
        if (row->start != last_end)
            next = spans_seek(spans, row->start);
        last_end = row->start + row->size;
        for (; next < spans->count && spans->items[next].start < last_end; next++) {
            struct syms_function_row *function =
                &merger->builder->functions.items[spans->items[next].rank];
            uint64_t start = function->start - merger->functions->bias;
            uint32_t path = start >= row->start ? declaration_path(unit, row) : 0;
            if (path)
                function->path = merger->strings.items[path];
        }
    }
}

static uint32_t carry_string(struct debug_merger *merger, const struct debug_result *result,
                             uint32_t string)
{
    return string_pool_add(&merger->builder->strings,
                           string_pool_get(&result->rows.strings, string));
}

void debug_merge_symbols(struct debug_merger *merger, const struct debug_result *result)
{
    vector_each (local, &result->locals) {
        if (!local->symbol)
            continue;
        uint32_t name = carry_string(merger, result, local->name);
        uint32_t path = carry_string(merger, result, local->path);
        uint32_t symbol = carry_string(merger, result, local->symbol);
        uint32_t *known = map_at(&merger->symbols, map_pair(name, path), local->line);
        *known = *known == MAP_NONE || *known == symbol ? symbol : name;
    }
}

/* Overloads in one file share a name and a path, and then keep the name. */
static void find_renames(struct debug_merger *merger, const struct debug_result *result)
{
    const uint32_t *strings = merger->strings.items;
    map_free(&merger->renames);
    vector_each (local, &result->locals) {
        if (local->symbol)
            continue;
        uint32_t name = strings[local->name];
        uint32_t symbol =
            map_get(&merger->symbols, map_pair(name, strings[local->path]), local->line);
        uint32_t *rename = map_at(&merger->renames, local->name, local->path);
        *rename = symbol != MAP_NONE && (*rename == MAP_NONE || *rename == symbol) ? symbol : name;
    }
}

static void add_scopes(struct debug_merger *merger, const struct debug_result *result)
{
    const uint32_t *strings = merger->strings.items;
    uint32_t before = merger->builder->scopes.count;
    find_renames(merger, result);
    vector_each (row, &result->rows.scopes) {
        uint32_t rename = map_get(&merger->renames, row->name, row->path);
        vector_push(&merger->builder->scopes,
                    (struct syms_scope_row){row->parent ? row->parent + before : 0,
                                            rename == MAP_NONE ? strings[row->name] : rename,
                                            strings[row->path], strings[row->call_path],
                                            row->call_line, row->line, row->call_discriminator,
                                            strings[row->producer]});
    }
}

static void add_calls(struct debug_merger *merger, const struct syms_builder *unit)
{
    struct syms_builder *builder = merger->builder;
    uint64_t bias = merger->functions->bias;
    if (unit->mentions.count && !merger->folded.count) {
        vector_each (alias, &builder->mentions) {
            const char *main = debug_functions_name_at(merger->functions, alias->address - bias);
            map_intern(&merger->folded, alias->name, 0, 0);
            map_intern(&merger->folded, string_pool_add(&builder->strings, main), 0, 0);
        }
    }
    vector_each (call, &unit->mentions) {
        uint32_t name = merger->strings.items[call->name];
        if (name && map_get(&merger->folded, name, 0) != MAP_NONE)
            vector_push(&builder->mentions,
                        (struct syms_mention_row){call->address + bias, call->kind, name});
    }
}

void debug_merge_unit(struct debug_merger *merger, const struct debug_result *result)
{
    const struct syms_builder *unit = &result->rows;
    struct syms_builder *builder = merger->builder;
    merger->strings.count = 0;
    vector_push(&merger->strings, 0);
    vector_each (text, &unit->strings.strings)
        vector_push(&merger->strings, string_pool_add(&builder->strings, *text));
    const uint32_t *strings = merger->strings.items;
    uint32_t scopes_before = builder->scopes.count;
    uint64_t bias = merger->functions->bias;

    add_scopes(merger, result);
    add_calls(merger, unit);
    vector_each (row, &unit->lines)
        vector_push(&builder->lines,
                    (struct syms_line_row){row->start + bias, row->size, strings[row->path],
                                           row->line, row->scope ? row->scope + scopes_before : 0,
                                           .discriminator = row->discriminator});
    vector_each (row, &unit->checksums) {
        uint32_t next = builder->checksums.count;
        if (map_intern(&merger->checksummed, strings[row->path], 0, next) == next) {
            vector_push(&builder->checksums, *row);
            vector_last(&builder->checksums)->path = strings[row->path];
        }
    }
    vector_each (row, &unit->functions)
        if (!spans_overlap(&merger->functions->spans, row->start, row->start + 1))
            vector_push(&builder->functions,
                        (struct syms_function_row){row->start + bias, row->size, strings[row->name],
                                                   strings[row->path]});
    vector_each (warning, &unit->warnings)
        syms_builder_warn(builder, "%s", *warning);
    set_function_paths(merger, unit);
}

void debug_merger_free(struct debug_merger *merger)
{
    map_free(&merger->checksummed);
    map_free(&merger->folded);
    map_free(&merger->symbols);
    map_free(&merger->renames);
    vector_free(&merger->strings);
}
