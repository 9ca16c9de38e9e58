#include "postproc/profile/ranges.h"

#include <inttypes.h>

#define RANGES_SHOWN 20

bool ranges_hold(const range_vector *ranges, int64_t number)
{
    vector_each (range, ranges)
        if (number >= 0 && range->first <= (uint64_t)number && (uint64_t)number <= range->last)
            return true;
    return !ranges->count;
}

void ranges_append_one(struct buffer *out, size_t *shown, uint64_t first, uint64_t last)
{
    if (++*shown > RANGES_SHOWN) {
        buffer_append_text(out, *shown == RANGES_SHOWN + 1 ? ", ..." : "");
        return;
    }
    buffer_printf(out, "%s%" PRIu64, *shown > 1 ? ", " : "", first);
    if (last > first)
        buffer_printf(out, "-%" PRIu64, last);
}

void ranges_append(struct buffer *out, const u64_vector *sorted)
{
    size_t shown = 0;
    for (size_t first = 0, last = 0; first < sorted->count; first = ++last) {
        while (last + 1 < sorted->count && sorted->items[last + 1] == sorted->items[last] + 1)
            last++;
        ranges_append_one(out, &shown, sorted->items[first], sorted->items[last]);
    }
}
