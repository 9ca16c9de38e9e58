/* Compresses a stream of bytes with zlib, into a buffer. */
#pragma once

#include "common/base/buffer.h"

enum deflate_wrapper {
    DEFLATE_ZLIB,
    DEFLATE_GZIP,
};

/* `out` is borrowed, and its owner may empty it between calls. Levels are zlib's, 1 to 9. */
struct deflater *deflater_new(enum deflate_wrapper wrapper, int level, struct buffer *out);
void deflater_add(struct deflater *deflater, struct bytes bytes);
/* Ends the stream, and frees the deflater. */
void deflater_finish(struct deflater *deflater);
