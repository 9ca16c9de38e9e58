#include "common/base/buffer.h"

#include <stdio.h>

#include "common/base/vector.h"

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

uint8_t *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (!buffer->data || buffer->capacity - buffer->size < extra) {
        size_t needed = extra > SIZE_MAX - buffer->size ? SIZE_MAX : buffer->size + extra;
        buffer->data = vector_grow(buffer->data, &buffer->capacity, MAX_OF(needed, 64), 1);
    }
    return buffer->data + buffer->size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    if (!size)
        return;
    memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = 64;;) {
        char *at = (char *)buffer_reserve(buffer, room);
        room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(at, room, format, arguments);
        va_end(arguments);
        if (size < 0)
            return;
        if ((size_t)size < room) {
            buffer->size += (size_t)size;
            return;
        }
        room = (size_t)size + 1;
    }
}

char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = 0;
    return (char *)buffer->data;
}

void buffer_put_u8(struct buffer *buffer, uint8_t value)
{
    *buffer_reserve(buffer, 1) = value;
    buffer->size++;
}

void buffer_put_le(struct buffer *buffer, uint64_t value, unsigned width)
{
    store_le(buffer_reserve(buffer, width), value, width);
    buffer->size += width;
}

void buffer_put_uvar(struct buffer *buffer, uint64_t value)
{
    buffer->size += store_uvar(buffer_reserve(buffer, UVAR_SIZE_MAX), value);
}

void buffer_put_blob(struct buffer *buffer, const void *data, size_t size)
{
    buffer_put_uvar(buffer, size);
    buffer_append(buffer, data, size);
}

void buffer_put_string(struct buffer *buffer, const char *text)
{
    if (text)
        buffer_append(buffer, text, strnlen(text, STRING_MAX));
    buffer_put_u8(buffer, 0);
}
