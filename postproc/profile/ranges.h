/* Sets of numbers, such as ranks and pids. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/vector.h"

struct number_range {
    uint64_t first, last;
};
typedef VECTOR(struct number_range) range_vector;

/* An empty list holds everything, and any other nothing below 0. */
bool ranges_hold(const range_vector *ranges, int64_t number);

/* For messages: "0-3, 7". A long list ends in "...". `shown` starts at 0, and counts the ranges so
 * far. */
void ranges_append_one(struct buffer *out, size_t *shown, uint64_t first, uint64_t last);
void ranges_append(struct buffer *out, const u64_vector *sorted);
