#include "formats/container/scanner.h"

#include <inttypes.h>
#include <zstd.h>

#include "common/base/cursor.h"
#include "common/base/hash.h"
#include "common/base/input_file.h"

enum {
    READ_STEP = 64 << 10,
    SUSPECTS_MAX = 8
};

struct scanner scanner_over_stream(int fd, struct buffer *storage, const char *name,
                                   enum container_kind kind)
{
    struct bytes nothing = {buffer_reserve(storage, 0), 0};
    return (struct scanner){
        .name = name, .kind = kind, .fd = fd, .storage = storage, .window = nothing};
}

struct scanner scanner_over_memory(struct bytes file, const char *name, enum container_kind kind)
{
    return (struct scanner){.name = name, .kind = kind, .fd = -1, .window = file};
}

/* Makes the window hold `size` bytes, unless the input ends first. */
static struct error *fill(struct scanner *scanner, size_t size)
{
    if (scanner->window.size >= size || scanner->fd < 0)
        return NULL;
    struct buffer *storage = scanner->storage;
    memmove(storage->data, scanner->window.data, scanner->window.size);
    storage->size = scanner->window.size;
    size_t got, wanted = size - storage->size + MAX_OF(size / 2, READ_STEP);
    struct error *error = input_read(scanner->fd, buffer_reserve(storage, wanted), wanted, &got);
    storage->size += got;
    scanner->window = buffer_bytes(storage);
    if (got < wanted)
        scanner->fd = -1;
    return error_wrap(error, "%s", scanner->name);
}

static void advance(struct scanner *scanner, size_t size)
{
    scanner->window.data += size;
    scanner->window.size -= size;
    scanner->offset += size;
}

/* Whether `size` bytes at `at` start with `signature` and end with their own checksum. */
static bool is_sealed(struct bytes window, size_t at, size_t size, const char *signature)
{
    struct cursor in = cursor_over(window);
    cursor_seek(&in, at);
    struct bytes body = cursor_bytes(&in, size - 4);
    uint32_t checksum = cursor_u32(&in);
    return !in.failure && !memcmp(body.data, signature, strlen(signature)) &&
           hash_crc32(0, body.data, body.size) == checksum;
}

static bool is_file_header(struct bytes window, size_t at)
{
    return is_sealed(window, at, CONTAINER_HEADER_SIZE, CONTAINER_MAGIC);
}

static bool is_chunk_header(struct bytes window, size_t at)
{
    return is_sealed(window, at, CHUNK_HEADER_SIZE, CHUNK_MARKER);
}

/* Moves to the next header of either sort, or to the end. */
static struct error *resynchronise(struct scanner *scanner)
{
    for (; scanner->window.size; advance(scanner, 1)) {
        TRY(fill(scanner, CHUNK_HEADER_SIZE + 1));
        uint8_t first = scanner->window.data[0];
        if ((first == (uint8_t)CONTAINER_MAGIC[0] && is_file_header(scanner->window, 0)) ||
            (first == (uint8_t)CHUNK_MARKER[0] && is_chunk_header(scanner->window, 0)))
            break;
    }
    return NULL;
}

static const char *kind_noun(enum container_kind kind)
{
    return kind == CONTAINER_TRC ? "a trace (.trc)" : "a snapshot (.syms)";
}

static bool window_starts_with(const struct scanner *scanner, const char *text)
{
    return scanner->window.size >= strlen(text) &&
           !memcmp(scanner->window.data, text, strlen(text));
}

static struct error *refuse_foreign_file(const struct scanner *scanner)
{
    const char *name = scanner->name, *wanted = kind_noun(scanner->kind);
    struct bytes start = scanner->window;
    if (!start.size)
        return error_new("%s is empty", name);
    if (!memcmp(start.data, CONTAINER_MAGIC, MIN_OF(start.size, CONTAINER_MAGIC_SIZE)))
        return error_new("%s is cut short or damaged in its header", name);
    if (window_starts_with(scanner, "\x89TPROF"))
        return error_new("%s had its line ends converted; copy it again as a binary file", name);
    if (window_starts_with(scanner, "PERFILE2") || window_starts_with(scanner, "2ELIFREP"))
        return error_new("%s is a perf recording, not %s; convert it with tcollect --from-perf",
                         name, wanted);
    if (window_starts_with(scanner, "\177ELF"))
        return error_new("%s is an ELF file, not %s", name, wanted);
    return error_new("%s is not %s", name, wanted);
}

static struct error *take_file_header(struct scanner *scanner)
{
    enum container_kind kind = container_kind_of(scanner->window);
    if (kind == CONTAINER_OTHER)
        return error_new("%s is not %s", scanner->name, kind_noun(scanner->kind));
    if (kind != scanner->kind)
        return error_new("%s %s %s, not %s", scanner->name, scanner->offset ? "goes on with" : "is",
                         kind_noun(kind), kind_noun(scanner->kind));
    struct cursor in = cursor_over(scanner->window);
    cursor_seek(&in, CONTAINER_MAGIC_SIZE + 4);
    uint32_t version = cursor_u32(&in);
    if (version > CONTAINER_VERSION)
        return error_new("%s has format version %" PRIu32
                         ", newer than the %d that this program reads; use a newer release",
                         scanner->name, version, CONTAINER_VERSION);
    advance(scanner, CONTAINER_HEADER_SIZE);
    return NULL;
}

/*
 * A bad chunk may have been cut, with another file appended, so the search goes on inside it. A
 * file of nested bad chunks would make that quadratic, so after a few it goes on after them.
 */
static struct error *pass_bad_chunk(struct scanner *scanner, size_t size)
{
    scanner->suspects = scanner->offset < scanner->suspect_until ? scanner->suspects + 1 : 0;
    scanner->suspect_until = MAX_OF(scanner->suspect_until, scanner->offset + size);
    advance(scanner, scanner->suspects < SUSPECTS_MAX ? 1 : MIN_OF(size, scanner->window.size));
    return resynchronise(scanner);
}

static struct error *take_chunk(struct scanner *scanner, enum scan_result *result,
                                struct chunk *chunk)
{
    struct cursor in = cursor_over(scanner->window);
    cursor_skip(&in, CHUNK_MARKER_SIZE);
    chunk->type = cursor_u32(&in);
    uint32_t stored_size = cursor_u32(&in);
    chunk->payload_size = cursor_u32(&in);
    chunk->checksum = cursor_u32(&in);
    *result = SCAN_DAMAGE;
    if (stored_size > CHUNK_STORED_MAX)
        return pass_bad_chunk(scanner, CHUNK_HEADER_SIZE);

    size_t size = CHUNK_HEADER_SIZE + stored_size;
    TRY(fill(scanner, size));
    if (scanner->window.size < size) {
        TRY(pass_bad_chunk(scanner, size));
        *result = scanner->window.size ? SCAN_DAMAGE : SCAN_CUT;
        return NULL;
    }
    chunk->stored = (struct bytes){scanner->window.data + CHUNK_HEADER_SIZE, stored_size};
    chunk->verified = false;
    if (scanner->storage || !is_chunk_header(scanner->window, size)) {
        if (error_discard(chunk_verify(chunk)))
            return pass_bad_chunk(scanner, size);
        chunk->verified = true;
    }
    advance(scanner, size);
    *result = SCAN_CHUNK;
    return NULL;
}

struct error *scanner_next(struct scanner *scanner, enum scan_result *result, struct chunk *chunk)
{
    TRY(fill(scanner, CONTAINER_HEADER_SIZE + CHUNK_HEADER_SIZE));
    *chunk = (struct chunk){.offset = scanner->offset};
    if (is_file_header(scanner->window, 0)) {
        *result = SCAN_HEADER;
        return take_file_header(scanner);
    }
    if (!scanner->offset && !is_chunk_header(scanner->window, CONTAINER_HEADER_SIZE))
        return refuse_foreign_file(scanner);
    if (is_chunk_header(scanner->window, 0))
        return take_chunk(scanner, result, chunk);
    if (!scanner->window.size)
        *result = SCAN_END;
    else
        *result = scanner->window.size < CHUNK_HEADER_SIZE ? SCAN_CUT : SCAN_DAMAGE;
    return resynchronise(scanner);
}

struct error *scanner_refuse_unknown(const struct scanner *scanner, const struct chunk *chunk)
{
    if (chunk_type_is_optional(chunk->type))
        return NULL;
    uint8_t letters[5] = {0};
    store_le(letters, chunk->type, 4);
    return error_new("%s needs chunk type '%s' (at offset %" PRIu64
                     "), which this program does not know; use a newer release",
                     scanner->name, (const char *)letters, chunk->offset);
}

void unpacker_free(struct unpacker *unpacker)
{
    ZSTD_freeDCtx(TAKE(unpacker->decompressor));
}

struct error *chunk_verify(const struct chunk *chunk)
{
    if (chunk->verified || hash_crc32(0, chunk->stored.data, chunk->stored.size) == chunk->checksum)
        return NULL;
    return error_new("its checksum is wrong");
}

struct error *chunk_unpack(struct unpacker *unpacker, const struct chunk *chunk,
                           struct buffer *payload)
{
    size_t size = chunk->payload_size;
    payload->size = 0;
    if (size > CHUNK_PAYLOAD_MAX || size > (uint64_t)chunk->stored.size * CHUNK_RATIO_MAX)
        return error_new("it claims to unpack to %zu bytes, above the format's limit", size);
    TRY(chunk_verify(chunk));
    if (!unpacker->decompressor)
        unpacker->decompressor = must_exist(ZSTD_createDCtx());
    size_t got = ZSTD_decompressDCtx(unpacker->decompressor, buffer_reserve(payload, size), size,
                                     chunk->stored.data, chunk->stored.size);
    if (ZSTD_isError(got))
        return error_new("zstd: %s", ZSTD_getErrorName(got));
    if (got != size)
        return error_new("it unpacks to %zu bytes, not %zu", got, size);
    payload->size = size;
    return NULL;
}
