#include "formats/container/column.h"

enum {
    FORM_CONSTANT,
    FORM_UVARS,
    FORM_ONE_PLANE,
    FORM_LAST = FORM_ONE_PLANE + 7
};

void column_free(struct column *column)
{
    buffer_free(&column->values);
    *column = (struct column){0};
}

static unsigned width_of(const struct column *column)
{
    return (unsigned)(71 - __builtin_clzll(column->all_bits | 1)) / 8;
}

static void write_planes(struct packer *packer, const struct column *column)
{
    unsigned width = width_of(column);
    buffer_put_uvar(&packer->payload, FORM_UVARS + width);
    for (unsigned plane = 0; plane < width; plane++) {
        struct cursor values = cursor_over(buffer_bytes(&column->values));
        uint8_t *out = buffer_reserve(&packer->payload, column->count);
        for (size_t i = 0; i < column->count; i++)
            out[i] = (uint8_t)(cursor_uvar(&values) >> 8 * plane);
        packer->payload.size += column->count;
        packer_cut(packer);
    }
}

void table_write(struct packer *packer, struct column *columns, size_t count, unsigned planes)
{
    buffer_put_uvar(&packer->payload, columns[0].count);
    packer_cut(packer);
    for (size_t i = 0; i < count; i++) {
        struct column *column = &columns[i];
        if (i && !column->varies) {
            buffer_put_uvar(&packer->payload, FORM_CONSTANT);
            buffer_put_uvar(&packer->payload, column->first);
        } else if (planes >> i & 1) {
            write_planes(packer, column);
        } else {
            /* Below 128, uvars are a byte plane already, which reads faster. */
            buffer_put_uvar(&packer->payload,
                            column->all_bits < 0x80 ? FORM_ONE_PLANE : FORM_UVARS);
            buffer_append(&packer->payload, column->values.data, column->values.size);
            packer_cut(packer);
        }
        column->values.size = 0;
        *column = (struct column){.values = column->values};
    }
}

uint64_t table_bound(const struct column *columns, size_t count, unsigned planes)
{
    uint64_t size = UVAR_SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const struct column *column = &columns[i];
        if (i && !column->varies)
            size += 1 + UVAR_SIZE_MAX;
        else
            size += 1 + (planes >> i & 1 ? width_of(column) * column->count : column->values.size);
    }
    return size;
}

size_t table_read_rows(struct cursor *in)
{
    return cursor_count(in, TABLE_ROWS_MAX);
}

/*
 * These loops run in strides of a fixed length, which compilers turn into vector code at -O2. So
 * `out` has room for a stride more than its rows.
 */
enum {
    STRIDE = 16
};

static void fill(uint64_t *restrict out, size_t rows, uint64_t value)
{
    for (size_t i = 0; i < rows; i += STRIDE)
        for (size_t j = 0; j < STRIDE; j++)
            out[i + j] = value;
}

static void add_plane(uint64_t *restrict out, const uint8_t *restrict plane, size_t rows,
                      unsigned shift)
{
    size_t i = 0;
    for (; i + STRIDE <= rows; i += STRIDE)
        for (size_t j = 0; j < STRIDE; j++)
            out[i + j] |= (uint64_t)plane[i + j] << shift;
    for (; i < rows; i++)
        out[i] |= (uint64_t)plane[i] << shift;
}

static void read_planes(struct cursor *in, size_t rows, unsigned width, uint64_t *out)
{
    const uint8_t *planes = cursor_bytes(in, (uint64_t)rows * width).data;
    fill(out, rows, 0);
    for (unsigned i = 0; i < width && !in->failure; i++)
        add_plane(out, planes + i * rows, rows, 8 * i);
}

/* Lengths are as good as random, so numbers of up to three bytes are read without a branch. */
static void read_uvars(struct cursor *in, size_t rows, uint64_t *restrict out)
{
    const uint8_t *data = in->data;
    size_t at = in->at, size = in->size;
    for (size_t i = 0; i < rows; i++) {
        if (size - at < 3 || data[at] & data[at + 1] & data[at + 2] & 0x80) {
            in->at = at;
            out[i] = cursor_long_uvar(in);
            at = in->at;
            continue;
        }
        uint32_t first = data[at], second = data[at + 1], third = data[at + 2];
        uint32_t two = first >> 7, three = two & second >> 7;
        out[i] = (first & 0x7f) | ((second & 0x7f) << 7 & (0 - two)) | (third << 14 & (0 - three));
        at += 1 + two + three;
    }
    in->at = at;
}

void column_read(struct cursor *in, size_t rows, u64_vector *values)
{
    values->count = 0;
    vector_reserve(values, rows + STRIDE);
    values->count = rows;
    unsigned form = (unsigned)cursor_uvar_max(in, FORM_LAST);
    if (form == FORM_CONSTANT)
        fill(values->items, rows, cursor_uvar(in));
    else if (form == FORM_UVARS)
        read_uvars(in, rows, values->items);
    else
        read_planes(in, rows, form - FORM_UVARS, values->items);
    if (in->failure)
        fill(values->items, rows, 0);
}
