#include "common/base/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t doubled = *capacity > SIZE_MAX / 2 ? SIZE_MAX : *capacity * 2;
    *capacity = MAX_OF(needed, doubled ? doubled : 4);
    return must_realloc(items, *capacity, item_size);
}

int compare_u32(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

int compare_u64(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void u64_vector_sort_unique(u64_vector *values)
{
    size_t kept = 0;
    vector_sort(values, compare_u64);
    for (size_t i = 0; i < values->count; i++)
        if (!kept || values->items[kept - 1] != values->items[i])
            values->items[kept++] = values->items[i];
    values->count = kept;
}

size_t u64_count_at_most(const uint64_t *sorted, size_t count, uint64_t value)
{
    if (!count)
        return 0;
    size_t low = 0;
    while (count > 1) {
        size_t half = count / 2;
        low += sorted[low + half] <= value ? half : 0;
        count -= half;
    }
    return low + (sorted[low] <= value);
}
