#include "formats/container/packer.h"

#include <assert.h>
#include <zstd.h>

#include "common/base/hash.h"

enum {
    LEVEL = 3,
    /* Caps the compressor's memory, which counts on a small target. */
    WINDOW_LOG = 17,
    /* Below this, an entropy table of its own costs more than it saves. */
    SMALLEST_PIECE = 256,
    SKIPPABLE_HEADER_SIZE = 8,
};

void packer_free(struct packer *packer)
{
    buffer_free(&packer->payload);
    vector_free(&packer->cuts);
    ZSTD_freeCCtx(TAKE(packer->compressor));
}

void packer_cut(struct packer *packer)
{
    size_t last = packer->cuts.count ? *vector_last(&packer->cuts) : 0;
    if (packer->payload.size - last >= SMALLEST_PIECE)
        vector_push(&packer->cuts, (uint32_t)packer->payload.size);
}

static void compress_piece(struct packer *packer, size_t from, size_t to, ZSTD_EndDirective end,
                           struct buffer *out)
{
    ZSTD_inBuffer input = {buffer_text(&packer->payload), to, from};
    for (size_t left = 1; left;) {
        size_t room = ZSTD_compressBound(to - input.pos) + 64;
        ZSTD_outBuffer output = {buffer_reserve(out, room), room, 0};
        left = ZSTD_compressStream2(packer->compressor, &output, &input, end);
        /* With valid parameters, zstd fails only to allocate. */
        if (ZSTD_isError(left))
            must_exist(NULL);
        out->size += output.pos;
    }
}

static void compress(struct packer *packer, struct buffer *out)
{
    if (!packer->compressor) {
        packer->compressor = must_exist(ZSTD_createCCtx());
        ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_compressionLevel, LEVEL);
        ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_windowLog, WINDOW_LOG);
        ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_contentSizeFlag, 0);
    }
    size_t from = 0, size = packer->payload.size;
    ZSTD_CCtx_setPledgedSrcSize(packer->compressor, size);
    vector_each (cut, &packer->cuts) {
        if (*cut == size)
            break;
        compress_piece(packer, from, *cut, ZSTD_e_flush, out);
        from = *cut;
    }
    compress_piece(packer, from, size, ZSTD_e_end, out);
}

static void pad(struct buffer *out, size_t size)
{
    buffer_put_le(out, ZSTD_MAGIC_SKIPPABLE_START, 4);
    buffer_put_le(out, size, 4);
    memset(buffer_reserve(out, size), 0, size);
    out->size += size;
}

uint32_t packer_pack(struct packer *packer, uint32_t type, struct buffer *out)
{
    size_t size = packer->payload.size, start = out->size + CHUNK_HEADER_SIZE;
    assert(size <= CHUNK_PAYLOAD_MAX);
    buffer_reserve(out, CHUNK_HEADER_SIZE);
    out->size = start;
    compress(packer, out);
    size_t least = (size + CHUNK_RATIO_MAX - 1) / CHUNK_RATIO_MAX;
    if (out->size - start < least)
        pad(out, least - (out->size - start));

    uint8_t *header = out->data + start - CHUNK_HEADER_SIZE;
    uint32_t checksum = hash_crc32(0, out->data + start, out->size - start);
    memcpy(header, CHUNK_MARKER, CHUNK_MARKER_SIZE); // NOLINT(bugprone-not-null-terminated-result)
    store_le(header + 4, type, 4);
    store_le(header + 8, out->size - start, 4);
    store_le(header + 12, size, 4);
    store_le(header + 16, checksum, 4);
    store_le(header + 20, hash_crc32(0, header, 20), 4);
    packer->payload.size = packer->cuts.count = 0;
    return checksum;
}

uint64_t packer_bound(uint64_t size)
{
    /* A frame header, and a 3-byte block header for each piece. */
    return CHUNK_HEADER_SIZE + SKIPPABLE_HEADER_SIZE + 16 + size + 3 * (size / SMALLEST_PIECE + 1);
}

void container_put_header(enum container_kind kind, struct buffer *out)
{
    size_t start = out->size;
    buffer_append(out, CONTAINER_MAGIC, CONTAINER_MAGIC_SIZE);
    buffer_append(out, container_kind_letters(kind), 4);
    buffer_put_le(out, CONTAINER_VERSION, 4);
    buffer_put_le(out, hash_crc32(0, out->data + start, out->size - start), 4);
}
