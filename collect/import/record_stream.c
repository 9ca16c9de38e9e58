#include "collect/import/record_stream.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include <zstd.h>

#define WINDOW_SIZE (256 << 10)
/* Stack copies, which are mostly zeros, shrink some hundred times. More than this is a bomb. */
#define EXPANSION_MAX 4096
#define EXPANSION_FREE (64 << 20)

/* Bytes [at, end) are yet to be used. */
struct window {
    size_t at, end;
    uint8_t bytes[WINDOW_SIZE];
};

struct record_stream {
    const struct perf_input *input;
    bool big_endian;
    uint64_t loaded;  /* bytes of the file's records */
    uint64_t payload; /* bytes that follow the last record without being part of it */
    /* All the compressed records together are one zstd stream, which cuts records anywhere. */
    ZSTD_DStream *zstd;
    ZSTD_inBuffer packed;
    bool may_hold_more;
    uint64_t unpacked_size;
    struct window file, unpacked;
};

struct record_stream *record_stream_new(const struct perf_input *input, bool big_endian)
{
    struct record_stream *stream = must_calloc(1, sizeof *stream);
    stream->input = input;
    stream->big_endian = big_endian;
    return stream;
}

void record_stream_free(struct record_stream *stream)
{
    ZSTD_freeDStream(stream->zstd);
    free(stream);
}

static struct error *damage(const struct record_stream *stream, const char *what)
{
    return error_new("%s at byte %" PRIu64, what,
                     stream->input->offset + stream->loaded - (stream->file.end - stream->file.at));
}

static void compact(struct window *window)
{
    memmove(window->bytes, window->bytes + window->at, window->end - window->at);
    window->end -= window->at;
    window->at = 0;
}

static struct error *load(struct record_stream *stream, bool *ended)
{
    struct window *file = &stream->file;
    compact(file);
    size_t room = (size_t)MIN_OF(WINDOW_SIZE - file->end, stream->input->size - stream->loaded);
    ssize_t got = TEMP_FAILURE_RETRY(read(stream->input->fd, file->bytes + file->end, room));
    if (got < 0)
        return error_errno(errno, "reading failed");
    file->end += (size_t)got;
    stream->loaded += (uint64_t)got;
    *ended = got == 0;
    return NULL;
}

static struct error *unpack(struct record_stream *stream)
{
    struct window *window = &stream->unpacked;
    compact(window);
    ZSTD_outBuffer out = {window->bytes, WINDOW_SIZE, window->end};
    if (!stream->zstd && (stream->zstd = ZSTD_createDStream()))
        ZSTD_initDStream(stream->zstd);
    if (!stream->zstd || ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed)))
        return damage(stream, "compressed records are damaged");
    stream->unpacked_size += out.pos - window->end;
    window->end = out.pos;
    stream->may_hold_more = out.pos == out.size || stream->packed.pos < stream->packed.size;
    if (stream->unpacked_size > EXPANSION_FREE + EXPANSION_MAX * stream->loaded)
        return damage(stream, "compressed records expand beyond belief");
    return NULL;
}

/* Leaves `record` empty when the window does not hold a whole one. */
static struct error *take(struct record_stream *stream, struct window *window,
                          struct raw_record *record)
{
    struct cursor in = {window->bytes, window->end, window->at, stream->big_endian};
    *record = (struct raw_record){0};
    if (cursor_left(&in) < PERF_HEADER_SIZE)
        return NULL;
    uint32_t type = cursor_u32(&in);
    cursor_u16(&in);
    size_t size = cursor_u16(&in);
    if (size < PERF_HEADER_SIZE)
        return damage(stream, "a record has an impossible size");
    if (size <= window->end - window->at) {
        *record = (struct raw_record){type, {window->bytes + window->at, size}};
        window->at += size;
    }
    return NULL;
}

static struct error *next_in_file(struct record_stream *stream, struct raw_record *record)
{
    struct window *file = &stream->file;
    for (bool ended = false; !ended;) {
        size_t skipped = (size_t)MIN_OF(stream->payload, file->end - file->at);
        file->at += skipped;
        stream->payload -= skipped;
        TRY(take(stream, file, record));
        if (record->bytes.size)
            return NULL;
        TRY(load(stream, &ended));
    }
    bool short_of_header =
        stream->input->size != UINT64_MAX && stream->loaded < stream->input->size;
    if (short_of_header || file->at < file->end || stream->payload ||
        stream->unpacked.at < stream->unpacked.end)
        return damage(stream, "it is cut short");
    return NULL;
}

struct error *record_stream_next(struct record_stream *stream, struct raw_record *record)
{
    for (;;) {
        TRY(take(stream, &stream->unpacked, record));
        if (record->bytes.size)
            return NULL;
        if (stream->may_hold_more) {
            TRY(unpack(stream));
            continue;
        }
        TRY(next_in_file(stream, record));
        if (record->type < TOOL_RECORD_FIRST)
            return NULL;
        struct cursor in = {record->bytes.data, record->bytes.size, PERF_HEADER_SIZE,
                            stream->big_endian};
        if (record->type == TOOL_RECORD_TRACING_DATA)
            stream->payload = cursor_u32(&in);
        else if (record->type == TOOL_RECORD_AUXTRACE)
            stream->payload = cursor_u64(&in);
        if (record->type != TOOL_RECORD_COMPRESSED && record->type != TOOL_RECORD_COMPRESSED_2)
            return NULL;
        struct bytes packed = cursor_bytes(
            &in, record->type == TOOL_RECORD_COMPRESSED ? cursor_left(&in) : cursor_u64(&in));
        if (in.failure)
            return damage(stream, "a compressed record has an impossible size");
        stream->packed = (ZSTD_inBuffer){packed.data, packed.size, 0};
        stream->may_hold_more = true;
    }
}
