#include "gensyms/read/variables.h"

#include "common/base/map.h"
#include "gensyms/read/symbol_table.h"

void variables_add(const struct elf_object *file, const u64_vector *addresses,
                   struct syms_builder *builder)
{
    struct symbol_table table = {0};
    struct table_symbol symbol;
    AUTO_MAP struct map added = {0};
    if (addresses->count)
        error_discard(symbol_table_static(file, &table));
    if (addresses->count && !table.count)
        error_discard(symbol_table_dynamic(file, &table));
    for (size_t i = 1; table.count && symbol_table_get(&table, i, &symbol); i++) {
        if (symbol.type != STT_OBJECT || !symbol.section || !symbol.size ||
            symbol.size > UINT32_MAX)
            continue;
        size_t below =
            u64_count_at_most(addresses->items, addresses->count, symbol.value + symbol.size - 1);
        if (below && addresses->items[below - 1] >= symbol.value &&
            map_intern(&added, symbol.value, 0, (uint32_t)i) == i)
            vector_push(&builder->functions,
                        (struct syms_function_row){symbol.value, (uint32_t)symbol.size,
                                                   string_pool_add(&builder->strings, symbol.name),
                                                   .flags = SYMS_FUNCTION_VARIABLE});
    }
}
