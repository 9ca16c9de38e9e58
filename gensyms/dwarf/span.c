#include "gensyms/dwarf/span.h"

static size_t run_end(const struct span *spans, size_t from, size_t count)
{
    size_t end = MIN_OF(from + 1, count);
    while (end < count && spans[end - 1].start <= spans[end].start)
        end++;
    return end;
}

/* Merges each pair of neighbouring runs, and returns how many pairs there were. */
static size_t merge_runs(const struct span *in, size_t count, struct span *out)
{
    size_t pairs = 0;
    for (size_t left = 0; left < count; pairs++) {
        size_t middle = run_end(in, left, count), end = run_end(in, middle, count), right = middle;
        while (left < middle && right < end)
            *out++ = in[right].start < in[left].start ? in[right++] : in[left++];
        while (left < middle)
            *out++ = in[left++];
        while (right < end)
            *out++ = in[right++];
        left = end;
    }
    return pairs;
}

static void swap_sets(span_vector *a, span_vector *b)
{
    span_vector held = *a;
    *a = *b;
    *b = held;
}

void spans_sort(span_vector *spans)
{
    if (run_end(spans->items, 0, spans->count) == spans->count)
        return;
    AUTO_VECTOR span_vector other = {0};
    vector_reserve(&other, spans->count);
    other.count = spans->count;
    size_t pairs;
    do {
        pairs = merge_runs(spans->items, spans->count, other.items);
        swap_sets(spans, &other);
    } while (pairs > 1);
}

static void heap_push(span_vector *heap, struct span span)
{
    vector_push(heap, span);
    size_t at = heap->count - 1;
    for (; at && heap->items[(at - 1) / 2].rank < span.rank; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = span;
}

static void heap_pop(span_vector *heap)
{
    struct span last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        if (child + 1 < heap->count && heap->items[child + 1].rank > heap->items[child].rank)
            child++;
        if (heap->items[child].rank <= last.rank)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
}

static bool is_flat(const span_vector *sorted)
{
    for (size_t i = 1; i < sorted->count; i++)
        if (sorted->items[i - 1].end > sorted->items[i].start)
            return false;
    return true;
}

void spans_flatten(span_vector *spans)
{
    spans_sort(spans);
    if (is_flat(spans))
        return;
    AUTO_VECTOR span_vector flat = {0};
    AUTO_VECTOR span_vector open = {0};
    uint64_t at = 0;
    for (size_t next = 0; next < spans->count || open.count;) {
        if (!open.count) {
            at = spans->items[next].start;
            heap_push(&open, spans->items[next++]);
        }
        while (next < spans->count && spans->items[next].start == at)
            heap_push(&open, spans->items[next++]);
        struct span top = open.items[0];
        uint64_t end = next < spans->count ? MIN_OF(top.end, spans->items[next].start) : top.end;
        if (flat.count && vector_last(&flat)->end == at && vector_last(&flat)->rank == top.rank)
            vector_last(&flat)->end = end;
        else
            spans_add(&flat, at, end, top.rank);
        at = end;
        while (open.count && open.items[0].end <= at)
            heap_pop(&open);
    }
    swap_sets(spans, &flat);
}

size_t spans_seek(const span_vector *flat, uint64_t address)
{
    size_t low = 0, high = flat->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (flat->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool spans_overlap(const span_vector *flat, uint64_t start, uint64_t end)
{
    size_t index = spans_seek(flat, start);
    return index < flat->count && flat->items[index].start < end;
}
