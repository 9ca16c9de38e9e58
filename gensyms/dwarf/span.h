/* Sets of address ranges. A set is "flat" when its spans are sorted, disjoint and not empty. */
#pragma once

#include "common/base/vector.h"

struct span {
    uint64_t start, end;
    uint32_t rank; /* the higher wins an overlap; usually an index into the owner's table */
};

typedef VECTOR(struct span) span_vector;

/* Appends the span unless it is empty. */
static inline void spans_add(span_vector *spans, uint64_t start, uint64_t end, uint32_t rank)
{
    if (start < end)
        vector_push(spans, (struct span){start, end, rank});
}

/* By start, keeping the order of equals. Linear for input that comes in a few sorted runs. */
void spans_sort(span_vector *spans);
/* Makes the set flat: each address goes to the highest rank that holds it. */
void spans_flatten(span_vector *spans);
/* The index of a flat set's first span that ends after `address`, or its count. */
size_t spans_seek(const span_vector *flat, uint64_t address);
bool spans_overlap(const span_vector *flat, uint64_t start, uint64_t end);
