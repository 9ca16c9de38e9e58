/*
 * Finds the chunks of a container, in a stream or in memory, and finds its way again after damage.
 * Chunks from a stream last until the next call; those in memory last as long as it does.
 */
#pragma once

#include "common/base/error.h"
#include "formats/container/layout.h"

struct chunk {
    uint32_t type, payload_size, checksum;
    uint64_t offset; /* of its header */
    struct bytes stored;
    bool verified; /* the checksum is known to be right */
};

enum scan_result {
    SCAN_END,
    SCAN_HEADER, /* a file starts */
    SCAN_CHUNK,
    SCAN_DAMAGE, /* bytes from the chunk's offset on were passed over */
    SCAN_CUT,    /* the input ends inside the chunk at that offset */
};

struct scanner {
    const char *name;
    enum container_kind kind;
    int fd;                 /* -1 once there is no more to read */
    struct buffer *storage; /* NULL in memory */
    struct bytes window;    /* bytes not yet scanned */
    uint64_t offset;        /* of the window */
    uint64_t suspect_until; /* the end of the last chunk whose checksum was wrong */
    unsigned suspects;      /* such chunks that overlap */
};

/* `storage` is borrowed, and can serve one scanner after another. */
struct scanner scanner_over_stream(int fd, struct buffer *storage, const char *name,
                                   enum container_kind kind);
/* In memory, checksums wait for chunk_unpack(), so that unneeded chunks are never touched. */
struct scanner scanner_over_memory(struct bytes file, const char *name, enum container_kind kind);

/* An empty file, another kind of file, a newer version and a failed read are errors. */
struct error *scanner_next(struct scanner *scanner, enum scan_result *result, struct chunk *chunk)
    MUST_CHECK;
/* NULL for an optional type, which the caller then passes over. */
struct error *scanner_refuse_unknown(const struct scanner *scanner, const struct chunk *chunk)
    MUST_CHECK;

/* A zeroed unpacker is ready. */
struct unpacker {
    struct ZSTD_DCtx_s *decompressor;
};

void unpacker_free(struct unpacker *unpacker);
/* Replaces `payload`. */
struct error *chunk_unpack(struct unpacker *unpacker, const struct chunk *chunk,
                           struct buffer *payload) MUST_CHECK;
struct error *chunk_verify(const struct chunk *chunk) MUST_CHECK;
