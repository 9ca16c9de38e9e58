#include "postproc/export/deflate.h"

#define ZLIB_CONST
#include <zlib.h>

#define PIECE_SIZE (1u << 16)
/* zlib takes this sum as a request for a gzip header. */
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

struct deflater {
    z_stream stream;
    struct buffer *out;
};

/* With allocation that cannot fail, and the constants here, neither can zlib. */
static void *allocate(void *context, unsigned count, unsigned size)
{
    (void)context;
    return must_calloc(count, size);
}

static void release(void *context, void *block)
{
    (void)context;
    free(block);
}

struct deflater *deflater_new(enum deflate_wrapper wrapper, int level, struct buffer *out)
{
    struct deflater *deflater = must_malloc(sizeof *deflater);
    *deflater = (struct deflater){.stream = {.zalloc = allocate, .zfree = release}, .out = out};
    deflateInit2(&deflater->stream, level, Z_DEFLATED,
                 wrapper == DEFLATE_GZIP ? GZIP_WINDOW_BITS : MAX_WBITS, MAX_MEM_LEVEL,
                 Z_DEFAULT_STRATEGY);
    return deflater;
}

static void drain(struct deflater *deflater, int flush)
{
    do {
        deflater->stream.next_out = buffer_reserve(deflater->out, PIECE_SIZE);
        deflater->stream.avail_out = PIECE_SIZE;
        deflate(&deflater->stream, flush);
        deflater->out->size += PIECE_SIZE - deflater->stream.avail_out;
    } while (!deflater->stream.avail_out);
}

void deflater_add(struct deflater *deflater, struct bytes bytes)
{
    for (size_t at = 0; at < bytes.size; at += PIECE_SIZE) {
        deflater->stream.next_in = bytes.data + at;
        deflater->stream.avail_in = MIN_OF(bytes.size - at, PIECE_SIZE);
        drain(deflater, Z_NO_FLUSH);
    }
}

void deflater_finish(struct deflater *deflater)
{
    drain(deflater, Z_FINISH);
    deflateEnd(&deflater->stream);
    free(deflater);
}
