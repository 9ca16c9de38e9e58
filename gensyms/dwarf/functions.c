#include "gensyms/dwarf/functions.h"

#include "common/base/map.h"

#define WINDOW 256

void debug_functions_index(const struct syms_builder *builder, uint64_t bias,
                           struct debug_functions *functions)
{
    *functions = (struct debug_functions){.builder = builder, .bias = bias};
    AUTO_VECTOR span_vector sorted = {0};
    for (size_t i = 0; i < builder->functions.count; i++) {
        const struct syms_function_row *row = &builder->functions.items[i];
        spans_add(&sorted, row->start - bias, row->start - bias + row->size, i);
    }
    /* Where functions nest, the one that starts last wins, as it does in a snapshot. */
    spans_sort(&sorted);
    for (size_t i = 0; i < sorted.count; i++)
        spans_add(&functions->spans, sorted.items[i].start, sorted.items[i].end, i);
    spans_flatten(&functions->spans);
    for (size_t i = 0; i < functions->spans.count && sorted.count; i++)
        functions->spans.items[i].rank = sorted.items[functions->spans.items[i].rank].rank;
}

static const struct syms_function_row *row_at(const struct debug_functions *functions,
                                              uint64_t address)
{
    size_t index = spans_seek(&functions->spans, address);
    if (index == functions->spans.count || functions->spans.items[index].start > address)
        return NULL;
    return &functions->builder->functions.items[functions->spans.items[index].rank];
}

const char *debug_functions_name_at(const struct debug_functions *functions, uint64_t address)
{
    const struct syms_function_row *row = row_at(functions, address);
    if (!row || row->start != address + functions->bias)
        return NULL;
    return string_pool_get(&functions->builder->strings, row->name);
}

static uint64_t family_of(const struct syms_function_row *row)
{
    return row->owner ? row->owner : row->start;
}

void debug_functions_touched(const struct debug_functions *functions, const uint64_t *addresses,
                             size_t count, span_vector *touched)
{
    AUTO_MAP struct map families = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t address = addresses[i] - functions->bias;
        const struct syms_function_row *row = row_at(functions, address);
        if (row)
            map_intern(&families, family_of(row), 0, 0);
        else
            spans_add(touched, address - MIN_OF(address, WINDOW),
                      address + MIN_OF(UINT64_MAX - address, WINDOW), 0);
    }
    vector_each (row, &functions->builder->functions) {
        uint64_t start = row->start - functions->bias;
        if (map_get(&families, family_of(row), 0) != MAP_NONE)
            spans_add(touched, start, start + row->size, 0);
    }
    spans_flatten(touched);
}
