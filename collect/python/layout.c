#include "collect/python/layout.h"

#include "common/base/cursor.h"

// clang-format off
static const struct python_layout layouts[] = {
    {9,  {32, 0, 8, 8, 176, 0, 24},   {0},         {24, 32, 104},    {112, 104, 40, 120},      48, 72},
    {10, {32, 0, 8, 8, 176, 0, 24},   {48, 8},     {24, 32, 96},     {112, 104, 40, 120},      48, 72},
    {11, {40, 0, 16, 8, 152, 160},    {56, 16, 8}, {48, 32, 56, 68}, {128, 112, 72, 136, 184}, 48, 72},
    {12, {40, 0, 72, 8, 136, 144},    {56, 8, 0},  {8, 0, 56, 0, 70}, {128, 112, 68, 136, 192}, 40, 56},
    {13, {0}, {0}, {8, 0, 56, 0, 70}, {128, 112, 68, 136, 200}, 40, 56, {40, 64, 72, 168, 192, 200, 184}},
    {14, {0}, {0}, {8, 0, 56, 0, 74}, {128, 112, 68, 136, 208}, 40, 56, {40, 64, 72, 192, 216, 224, 208}},
};
// clang-format on

const struct python_layout *python_layout_of(unsigned minor)
{
    return minor - PYTHON_MINOR_MIN < COUNT_OF(layouts) ? &layouts[minor - PYTHON_MINOR_MIN] : NULL;
}

/* Pairs of a step in the code and one in the lines. 3.10 steps the line first. */
static uint32_t line_by_pairs(unsigned minor, struct cursor *in, uint32_t line, uint64_t offset)
{
    for (uint64_t end = 0; cursor_left(in) >= 2;) {
        end += cursor_u8(in);
        int8_t step = (int8_t)cursor_u8(in);
        if (minor == 9 && end > offset)
            break;
        bool has_line = minor == 9 || step != INT8_MIN;
        line += has_line ? (uint32_t)step : 0;
        if (end > offset)
            return has_line ? line : 0;
    }
    return line;
}

static uint32_t signed_number(struct cursor *in)
{
    uint32_t value = 0;
    for (unsigned shift = 0, byte = 64; byte & 64 && shift < 32; shift += 6) {
        byte = cursor_u8(in);
        value |= (byte & 63) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only the first byte of an entry has its top bit set. It gives a form and a length. */
static uint32_t line_by_entries(struct cursor *in, uint32_t line, uint64_t offset)
{
    enum {
        ONE_LINE = 10,
        NO_COLUMNS = 13,
        NO_LINE = 15
    };
    for (uint64_t end = 0; cursor_left(in);) {
        unsigned byte = cursor_u8(in), form = byte >> 3 & 15;
        if (!(byte & 128))
            continue;
        if (form >= ONE_LINE && form < NO_LINE)
            line += form < NO_COLUMNS ? form - ONE_LINE : signed_number(in);
        end += UINT64_C(2) * ((byte & 7) + 1);
        if (end > offset)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t python_line_at(unsigned minor, struct bytes table, uint32_t first_line, uint64_t offset)
{
    struct cursor in = cursor_over(table);
    return minor <= 10 ? line_by_pairs(minor, &in, first_line, offset)
                       : line_by_entries(&in, first_line, offset);
}
