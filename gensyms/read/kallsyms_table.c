#include "gensyms/read/kallsyms_table.h"

#include "formats/base/text.h"

/* No page is smaller, so a module owns at least the rest of this much after its last symbol. */
#define SMALLEST_PAGE 4096
/* No kernel function is nearly this long. A wider gap is the end of a region. */
#define FUNCTION_SIZE_MAX (1u << 20)

void kallsyms_table_free(struct kallsyms_table *table)
{
    vector_each (functions, &table->functions)
        vector_free(functions);
    vector_free(&table->functions);
    string_pool_free(&table->modules);
    buffer_free(&table->text);
}

static void add_symbol(struct kallsyms_table *table, const struct kallsyms_symbol *entry)
{
    bool absolute = entry->type == 'a' || entry->type == 'A';
    if (!entry->address || absolute || entry->name.data[0] == '$')
        return;
    struct symbol symbol = {.start = entry->address, .name = entry->name};
    if (entry->type == 't' || entry->type == 'T' || entry->type == 'w' || entry->type == 'W')
        symbol.kind = symbols_kind_of_label(entry->name);
    symbol.reach = entry->type == 'T'   ? SYMBOL_GLOBAL
                   : entry->type == 'W' ? SYMBOL_WEAK
                                        : SYMBOL_LOCAL;
    size_t module = 0;
    if (entry->module.size)
        module = string_pool_add_sized(&table->modules, (const char *)entry->module.data,
                                       entry->module.size);
    if (module >= table->functions.count)
        vector_resize(&table->functions, module + 1);
    vector_push(&table->functions.items[module], symbol);
}

/* kallsyms has no sizes, and what follows a module's last function may be anyone's code. */
static void set_limits(symbol_vector *symbols, const u64_vector *module_starts)
{
    for (size_t i = 0; i < symbols->count; i++) {
        struct symbol *symbol = &symbols->items[i];
        bool followed =
            i + 1 < symbols->count && symbol[1].start - symbol->start <= FUNCTION_SIZE_MAX;
        if (followed && module_starts->count) {
            size_t below =
                u64_count_at_most(module_starts->items, module_starts->count, symbol->start);
            followed =
                below == module_starts->count || module_starts->items[below] >= symbol[1].start;
        }
        symbol->limit = followed ? symbol[1].start : (symbol->start | (SMALLEST_PAGE - 1)) + 1;
    }
}

static void bound_functions(struct kallsyms_table *table)
{
    AUTO_VECTOR u64_vector module_starts = {0};
    for (size_t i = 1; i < table->functions.count; i++)
        vector_each (symbol, &table->functions.items[i])
            vector_push(&module_starts, symbol->start);
    u64_vector_sort_unique(&module_starts);
    vector_each (functions, &table->functions) {
        symbols_choose(functions);
        set_limits(functions,
                   functions == table->functions.items ? &(u64_vector){0} : &module_starts);
        symbols_bound(functions, &(range_vector){0});
    }
}

struct error *kallsyms_table_parse(struct kallsyms_table *table)
{
    text_to_utf8(&table->text);
    vector_resize(&table->functions, 1);
    struct text_lines lines = text_lines_over(buffer_bytes(&table->text));
    size_t count = 0;
    for (struct bytes line; text_next_line(&lines, &line);) {
        struct kallsyms_symbol entry;
        if (kallsyms_parse_line(line, &entry)) {
            kallsyms_start_add(&table->start, &entry);
            add_symbol(table, &entry);
            count++;
        } else if (line.data[0] != '#' && !table->bad_lines++) {
            table->first_bad_line = lines.number;
        }
    }
    if (!table->start.count || count < table->bad_lines)
        return error_new("it does not list a kernel's symbols as ADDRESS TYPE NAME");
    bound_functions(table);
    return NULL;
}

const symbol_vector *kallsyms_table_module(const struct kallsyms_table *table, const char *name)
{
    uint32_t module = string_pool_find(&table->modules, name);
    return module ? &table->functions.items[module] : NULL;
}

uint64_t kallsyms_table_module_base(const struct kallsyms_table *table, const char *name)
{
    const symbol_vector *functions = kallsyms_table_module(table, name);
    /* Generated code is listed as if it were a module. */
    if (!functions || !functions->count || strcmp(name, "bpf") == 0 ||
        text_starts_with(name, "__builtin__"))
        return 0;
    return functions->items[0].start & ~(uint64_t)(SMALLEST_PAGE - 1);
}
