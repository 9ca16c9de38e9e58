/* A growable run of bytes, and the formats' encodings. A zeroed buffer is empty. */
#pragma once

#include "common/base/memory.h"

/* Borrowed bytes. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

void buffer_free(struct buffer *buffer);
#define AUTO_BUFFER CLEANUP(buffer_free)

/* Room for `extra` more bytes, at the returned address. The size is unchanged. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t extra) NEVER_NULL;
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* The contents as a C string, valid until the next change. */
char *buffer_text(struct buffer *buffer) NEVER_NULL;

void buffer_put_u8(struct buffer *buffer, uint8_t value);
/* `width` bytes, least significant first. */
void buffer_put_le(struct buffer *buffer, uint64_t value, unsigned width);
/* Unsigned LEB128. */
void buffer_put_uvar(struct buffer *buffer, uint64_t value);
/* A uvar length, then the bytes. */
void buffer_put_blob(struct buffer *buffer, const void *data, size_t size);
/* The bytes, cut to STRING_MAX, and a NUL. NULL is written as the empty string. */
void buffer_put_string(struct buffer *buffer, const char *text);

#define STRING_MAX 65535

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->size};
}

/* Maps a wrapped difference to a number that is small when the difference is. */
static inline uint64_t zigzag(uint64_t difference)
{
    return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t coded)
{
    return (coded >> 1) ^ (0 - (coded & 1));
}

#define UVAR_SIZE_MAX 10

/* These two write into memory that the caller has reserved. */
static inline void store_le(uint8_t *out, uint64_t value, unsigned width)
{
    for (unsigned i = 0; i < width; i++, value >>= 8)
        out[i] = (uint8_t)value;
}

static inline size_t store_uvar(uint8_t *out, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out[size++] = (uint8_t)(value | 0x80);
    out[size++] = (uint8_t)value;
    return size;
}
