#include "common/base/cursor.h"

void cursor_fail(struct cursor *cursor, const char *why)
{
    if (!cursor->failure) {
        cursor->failure = why;
        cursor->failure_at = cursor->at;
    }
    cursor->at = cursor->size;
}

struct error *cursor_error(const struct cursor *cursor)
{
    return cursor->failure ? error_new("%s at byte %zu", cursor->failure, cursor->failure_at)
                           : NULL;
}

void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    if (offset > cursor->size)
        cursor_fail(cursor, "an offset points past the end");
    else if (!cursor->failure)
        cursor->at = (size_t)offset;
}

void cursor_skip(struct cursor *cursor, uint64_t size)
{
    cursor_bytes(cursor, size);
}

struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor))
        cursor_fail(cursor, "data ends early");
    if (cursor->failure || !size)
        return (struct bytes){(const uint8_t *)"", 0};
    struct bytes bytes = {cursor->data + cursor->at, (size_t)size};
    cursor->at += bytes.size;
    return bytes;
}

void cursor_copy(struct cursor *cursor, void *out, size_t size)
{
    struct bytes bytes = cursor_bytes(cursor, size);
    if (bytes.size)
        memcpy(out, bytes.data, size);
    else if (size)
        memset(out, 0, size);
}

struct cursor cursor_sub(struct cursor *cursor, uint64_t size)
{
    struct cursor sub = cursor_over(cursor_bytes(cursor, size));
    sub.big_endian = cursor->big_endian;
    sub.failure = cursor->failure;
    return sub;
}

void cursor_join(struct cursor *cursor, const struct cursor *sub)
{
    if (!sub->failure || cursor->failure)
        return;
    size_t start = (uintptr_t)sub->data - (uintptr_t)cursor->data;
    cursor_fail(cursor, sub->failure);
    if (start <= cursor->size)
        cursor->failure_at = start + sub->failure_at;
}

/* The bits that a LEB128 number spells, and in *bits how many. Padding may run past 64 bits. */
static uint64_t read_leb128(struct cursor *cursor, bool is_signed, unsigned *bits)
{
    uint64_t value = 0;
    for (unsigned shift = 0; cursor->at < cursor->size; shift += shift < 64 ? 7 : 0) {
        uint8_t byte = cursor->data[cursor->at++];
        uint64_t low = byte & 0x7f;
        if (shift >= 63 && low > (shift == 63) && !(is_signed && low == 0x7f)) {
            cursor_fail(cursor, "a number is too large");
            return 0;
        }
        if (shift < 64)
            value |= low << shift;
        if (byte < 0x80) {
            *bits = shift + 7;
            return value;
        }
    }
    cursor_fail(cursor, "data ends early");
    return 0;
}

uint64_t cursor_long_uvar(struct cursor *cursor)
{
    unsigned bits;
    return read_leb128(cursor, false, &bits);
}

int64_t cursor_sleb(struct cursor *cursor)
{
    unsigned bits = 64;
    uint64_t value = read_leb128(cursor, true, &bits);
    if (bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

uint64_t cursor_uvar_max(struct cursor *cursor, uint64_t max)
{
    uint64_t value = cursor_uvar(cursor);
    if (value <= max)
        return value;
    cursor_fail(cursor, "a number is above the format's limit");
    return 0;
}

size_t cursor_count(struct cursor *cursor, size_t max)
{
    size_t count = (size_t)cursor_uvar_max(cursor, max);
    if (count <= cursor_left(cursor))
        return count;
    cursor_fail(cursor, "a count is larger than the data");
    return 0;
}

struct bytes cursor_blob(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_uvar(cursor));
}

const char *cursor_string(struct cursor *cursor)
{
    size_t window = MIN_OF(cursor_left(cursor), (size_t)STRING_MAX + 1);
    const uint8_t *end = window ? memchr(cursor->data + cursor->at, 0, window) : NULL;
    if (!end) {
        cursor_fail(cursor, "a string has no end");
        return "";
    }
    const char *text = (const char *)cursor->data + cursor->at;
    cursor->at = (size_t)(end - cursor->data) + 1;
    return text;
}
