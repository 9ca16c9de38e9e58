#include "gensyms/read/decompress.h"

#include <lzma.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "common/base/text.h"

#define STEP (256u << 10)
#define XZ_MEMORY_MAX (256u << 20)
#define GZIP_WINDOW (16 + MAX_WBITS)

/* Each of these stops soon after `limit`, and tells whether the stream came to its end. */
static bool unpack_xz(struct bytes packed, size_t limit, struct buffer *out)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, XZ_MEMORY_MAX, 0);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (status == LZMA_OK && out->size <= limit) {
        stream.next_out = buffer_reserve(out, STEP);
        stream.avail_out = STEP;
        status = lzma_code(&stream, LZMA_FINISH);
        out->size += STEP - stream.avail_out;
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

static bool unpack_zstd(struct bytes packed, size_t limit, struct buffer *out)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    if (!stream)
        return false;
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    size_t status = ZSTD_initDStream(stream);
    for (bool moved = true; moved && status && !ZSTD_isError(status) && out->size <= limit;) {
        ZSTD_outBuffer room = {buffer_reserve(out, STEP), STEP, 0};
        size_t before = in.pos;
        status = ZSTD_decompressStream(stream, &room, &in);
        out->size += room.pos;
        moved = room.pos || in.pos != before;
    }
    ZSTD_freeDStream(stream);
    return status == 0;
}

static bool unpack_gzip(struct bytes packed, size_t limit, struct buffer *out)
{
    z_stream stream = {.next_in = packed.data, .avail_in = MIN_OF(packed.size, UINT32_MAX)};
    int status = inflateInit2(&stream, GZIP_WINDOW);
    while (status == Z_OK && out->size <= limit) {
        stream.next_out = buffer_reserve(out, STEP);
        stream.avail_out = STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        out->size += STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

static const struct method {
    const char *name, *suffix, *magic;
    size_t magic_size;
    bool (*unpack)(struct bytes packed, size_t limit, struct buffer *out);
} methods[] = {
    {"xz", ".xz", "\3757zXZ", 6, unpack_xz},
    {"zstd", ".zst", "\x28\xb5\x2f\xfd", 4, unpack_zstd},
    {"gzip", ".gz", "\x1f\x8b", 2, unpack_gzip},
};

static const struct method *method_of(struct bytes start)
{
    for (const struct method *method = methods; method < methods + COUNT_OF(methods); method++)
        if (start.size >= method->magic_size &&
            memcmp(start.data, method->magic, method->magic_size) == 0)
            return method;
    return NULL;
}

bool decompress_recognises(struct bytes start)
{
    return method_of(start) != NULL;
}

struct error *decompress(struct bytes packed, size_t limit, struct buffer *out)
{
    const struct method *method = method_of(packed);
    if (!method)
        return error_new("not xz, zstd or gzip data");
    bool whole = method->unpack(packed, limit, out);
    if (out->size > limit)
        return error_new("the %s data unpacks to more than %zu MiB", method->name, limit >> 20);
    return whole ? NULL : error_new("the %s data is damaged or cut short", method->name);
}

size_t decompress_plain_length(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (text_ends_with(name, methods[i].suffix))
            return strlen(name) - strlen(methods[i].suffix);
    return strlen(name);
}
