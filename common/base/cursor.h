/*
 * The checked way to read file bytes.
 *
 * A cursor remembers its first failure. After one, every read gives zero or an empty value and
 * nothing is left, so a decoder reads a whole record and then calls cursor_error() once. What a
 * cursor returns points into the bytes that it was given.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

struct cursor {
    const uint8_t *data;
    size_t size, at;
    bool big_endian;
    const char *failure; /* static text, or NULL */
    size_t failure_at;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
    return (struct cursor){.data = bytes.data, .size = bytes.size};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->size - cursor->at;
}

void cursor_fail(struct cursor *cursor, const char *why);
/* "WHY at byte N", or NULL when nothing has failed. */
struct error *cursor_error(const struct cursor *cursor) MUST_CHECK;

void cursor_seek(struct cursor *cursor, uint64_t offset);
void cursor_skip(struct cursor *cursor, uint64_t size);
struct bytes cursor_bytes(struct cursor *cursor, uint64_t size);
/* Copies `size` bytes out; zeros on failure. */
void cursor_copy(struct cursor *cursor, void *out, size_t size);
/* A cursor over the next `size` bytes. cursor_join() brings its failure back to the parent. */
struct cursor cursor_sub(struct cursor *cursor, uint64_t size);
void cursor_join(struct cursor *cursor, const struct cursor *sub);

/* An unsigned integer of 1 to 8 bytes, in the cursor's byte order. */
static inline uint64_t cursor_uint(struct cursor *cursor, unsigned width)
{
    if (cursor_left(cursor) < width) {
        cursor_fail(cursor, "data ends early");
        return 0;
    }
    const uint8_t *bytes = cursor->data + cursor->at;
    uint64_t value = 0;
    cursor->at += width;
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && !cursor->big_endian) {
        memcpy(&value, bytes, width);
        return value;
    }
    for (unsigned i = 0; i < width; i++)
        value = value << 8 | bytes[cursor->big_endian ? i : width - 1 - i];
    return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_uint(cursor, 8);
}

uint64_t cursor_long_uvar(struct cursor *cursor);

/* Unsigned LEB128. */
static inline uint64_t cursor_uvar(struct cursor *cursor)
{
    if (cursor->at < cursor->size && cursor->data[cursor->at] < 0x80)
        return cursor->data[cursor->at++];
    if (cursor_left(cursor) >= 2 && cursor->data[cursor->at + 1] < 0x80) {
        cursor->at += 2;
        return (cursor->data[cursor->at - 2] & 0x7fu) | (unsigned)cursor->data[cursor->at - 1] << 7;
    }
    return cursor_long_uvar(cursor);
}

/* Signed LEB128, as in DWARF. */
int64_t cursor_sleb(struct cursor *cursor);
/* A uvar that fails when it is above `max`. */
uint64_t cursor_uvar_max(struct cursor *cursor, uint64_t max);

static inline uint32_t cursor_uvar32(struct cursor *cursor)
{
    return (uint32_t)cursor_uvar_max(cursor, UINT32_MAX);
}

/* A uvar count of items that each take at least one of the bytes left. */
size_t cursor_count(struct cursor *cursor, size_t max);
/* A uvar length, then the bytes. */
struct bytes cursor_blob(struct cursor *cursor);
/* NUL-terminated text of at most STRING_MAX bytes; "" on failure. */
const char *cursor_string(struct cursor *cursor) NEVER_NULL;
