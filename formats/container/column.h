/* Columns of integers, as docs/container.md defines them. A zeroed column is empty. */
#pragma once

#include "common/base/cursor.h"
#include "formats/container/packer.h"

struct column {
    struct buffer values; /* as uvars */
    size_t count;
    uint64_t first, all_bits;
    bool varies;
};

void column_free(struct column *column);

static inline void column_add(struct column *column, uint64_t value)
{
    struct buffer *values = &column->values;
    if (values->capacity - values->size < UVAR_SIZE_MAX)
        buffer_reserve(values, UVAR_SIZE_MAX);
    values->size += store_uvar(values->data + values->size, value);
    if (!column->count++)
        column->first = value;
    column->varies |= value != column->first;
    column->all_bits |= value;
}

/*
 * Writes a table and empties its columns. Bit n of `planes` asks for byte planes in column n, which
 * suits values that are drawn at random from a skewed set.
 */
void table_write(struct packer *packer, struct column *columns, size_t count, unsigned planes);
/* The most that table_write() would add to the payload. */
uint64_t table_bound(const struct column *columns, size_t count, unsigned planes);

size_t table_read_rows(struct cursor *in);
/* Replaces `values` with the next column; zeros on failure. */
void column_read(struct cursor *in, size_t rows, u64_vector *values);
