#include "gensyms/read/kallsyms_table.h"

#include "common/base/text.h"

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

struct parser {
    struct kallsyms_table *table;
    size_t aliases_from; /* the first of the kernel's symbols at the latest address */
    size_t next_wanted;  /* in only_at */
    bool ends_wanted;    /* those symbols are where a wanted function ends */
};

/* Called when the symbols at one address are complete, and the next are at `next`. */
static void drop_unwanted(struct parser *parser, uint64_t next)
{
    const u64_vector *wanted = parser->table->only_at;
    symbol_vector *symbols = &parser->table->functions.items[0];
    if (!symbols->count || vector_last(symbols)->start >= next)
        return;
    size_t before = parser->next_wanted;
    while (parser->next_wanted < wanted->count && wanted->items[parser->next_wanted] < next)
        parser->next_wanted++;
    bool is_wanted = parser->next_wanted > before;
    if (!is_wanted && !parser->ends_wanted)
        symbols->count = parser->aliases_from;
    parser->ends_wanted = is_wanted;
    parser->aliases_from = symbols->count;
}

static void add_symbol(struct parser *parser, const struct kallsyms_symbol *entry)
{
    struct kallsyms_table *table = parser->table;
    kallsyms_start_add(&table->start, entry);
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
    if (!module && table->only_at)
        drop_unwanted(parser, symbol.start);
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
    struct parser parser = {table};
    size_t count = 0;
    for (;;) {
        struct kallsyms_symbol entry;
        struct bytes line;
        if (kallsyms_take_plain_line(&lines.rest, &entry)) {
            lines.number++;
        } else if (!text_next_line(&lines, &line)) {
            break;
        } else if (!kallsyms_parse_line(line, &entry)) {
            if (line.data[0] != '#' && !table->bad_lines++)
                table->first_bad_line = lines.number;
            continue;
        }
        add_symbol(&parser, &entry);
        count++;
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
