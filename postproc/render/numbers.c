#include "postproc/render/numbers.h"

#include <math.h>

static inline void append_digits(struct buffer *out, uint64_t value, unsigned base, size_t at_least)
{
    char digits[20];
    size_t count = 0;
    for (; value || count < at_least; value /= base)
        digits[sizeof digits - ++count] = "0123456789abcdef"[value % base];
    buffer_append(out, digits + sizeof digits - count, count);
}

void number_append_unsigned(struct buffer *out, uint64_t value)
{
    append_digits(out, value, 10, 1);
}

void number_append_signed(struct buffer *out, int64_t value)
{
    if (value < 0)
        buffer_put_u8(out, '-');
    number_append_unsigned(out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void number_append_hex(struct buffer *out, uint64_t value)
{
    buffer_append(out, "0x", 2);
    append_digits(out, value, 16, 1);
}

void number_append_fixed(struct buffer *out, double value, unsigned decimals)
{
    uint64_t unit = 1;
    decimals = MIN_OF(decimals, 9u);
    for (unsigned i = 0; i < decimals; i++)
        unit *= 10;
    double scaled = fabs(value) * (double)unit + 0.5;
    if (!(scaled < 0x1p63)) {
        buffer_printf(out, "%.*f", (int)decimals, value);
        return;
    }
    uint64_t whole = (uint64_t)scaled;
    if (value < 0 && whole)
        buffer_put_u8(out, '-');
    number_append_unsigned(out, whole / unit);
    if (decimals) {
        buffer_put_u8(out, '.');
        append_digits(out, whole % unit, 10, decimals);
    }
}
