#include "collect/track/jit_copy.h"

#include "collect/output/trace_output.h"
#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/base/text.h"

#define JITDUMP_MAGIC 0x4a695444u

enum {
    TAIL_SIZE = 256,
    PIECE_SIZE = 256 << 10,
    RECORD_SIZE_MAX = 64 << 20,
    JITDUMP_RECORD_HEADER = 16,
    JITDUMP_CODE_LOAD = 0,
    JITDUMP_NAME_AT = 56,
};

/*
 * Zeroes the code in a stretch of a jitdump that starts at its header or at a record. Returns the
 * size of the whole records, and sets *wanted to the size of the one that follows, if it is known.
 */
static size_t blank_code(struct buffer *piece, bool at_header, size_t *wanted)
{
    struct cursor in = cursor_over(buffer_bytes(piece));
    in.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    size_t whole = 0;
    *wanted = 0;
    if (at_header) {
        if (cursor_u32(&in) != JITDUMP_MAGIC)
            return 0;
        cursor_skip(&in, sizeof(uint32_t));
        cursor_seek(&in, cursor_u32(&in));
    }
    while (!in.failure) {
        whole = in.at;
        uint32_t type = cursor_u32(&in), size = cursor_u32(&in);
        if (size < JITDUMP_RECORD_HEADER)
            break;
        *wanted = size;
        cursor_seek(&in, whole);
        struct cursor record = cursor_sub(&in, size);
        if (in.failure || type != JITDUMP_CODE_LOAD)
            continue;
        cursor_seek(&record, JITDUMP_NAME_AT);
        cursor_string(&record);
        size_t code_at = record.failure ? JITDUMP_RECORD_HEADER : record.at;
        memset(piece->data + whole + code_at, 0, size - code_at);
    }
    return whole;
}

static uint64_t hash_tail(int fd, uint64_t end)
{
    uint8_t tail[TAIL_SIZE];
    size_t size = (size_t)MIN_OF(end, sizeof tail);
    if (error_discard(input_read_at(fd, end - size, tail, size)))
        return 0;
    return hash_bytes(tail, size, 0);
}

struct jit_mark jit_mark_of(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return (struct jit_mark){0};
    uint64_t size = (uint64_t)status.st_size;
    return (struct jit_mark){size, hash_tail(fd, size), status.st_mtim, status.st_ino};
}

/*
 * The next image may write the very lines that the last one left. Only the file's time shows that,
 * and a write changes it before the size, so it counts when it is seen twice.
 */
static bool was_rewritten(struct jit_copy *file, const struct stat *status)
{
    const struct jit_mark *done = &file->done;
    if (!done->size)
        return false;
    if (hash_tail(file->fd, done->size) != done->tail_hash)
        return true;
    bool was_touched = file->touched;
    file->touched = !file->attached && (uint64_t)status->st_size == done->size &&
                    (status->st_mtim.tv_sec != done->modified.tv_sec ||
                     status->st_mtim.tv_nsec != done->modified.tv_nsec);
    return was_touched && file->touched;
}

/* A rewritten file is appended, since in both formats the later entry wins. */
static struct error *attach(struct jit_copy *file, const struct jit_look *look,
                            struct trc_growth growth, struct bytes bytes)
{
    struct trc_file part = {look->module,   file->kind,       file->path,
                            file->attached, text_bytes("\n"), growth};
    if (!file->done.size && file->attached && file->kind == TRC_FILE_PERF_MAP) {
        TRY(trace_output_add_file(look->output, &part));
        part.offset++;
    }
    part.bytes = bytes;
    file->attached = part.offset + bytes.size;
    file->done.size += bytes.size;
    file->done.tail_hash = hash_tail(file->fd, file->done.size);
    file->grew_at = look->now;
    return trace_output_add_file(look->output, &part);
}

struct error *jit_copy_update(struct jit_copy *file, const struct jit_look *look, bool *whole)
{
    struct stat status;
    if (fstat(file->fd, &status) < 0) {
        *whole = false;
        return NULL;
    }
    if (was_rewritten(file, &status))
        file->done.size = 0;
    /* What is written afresh may describe any moment since the last time. */
    bool afresh = !file->done.size && file->attached;
    struct trc_growth growth = {0};
    if (look->timed)
        growth = (struct trc_growth){afresh ? file->grew_at : look->previous, monotonic_ns() / 1000,
                                     afresh};
    uint64_t size = (uint64_t)status.st_size;
    AUTO_BUFFER struct buffer piece = {0};
    file->holds_back = false;
    for (size_t room = PIECE_SIZE; file->done.size < size;) {
        size_t length = (size_t)MIN_OF(size - file->done.size, room), wanted;
        piece.size = 0;
        /* It has shrunk meanwhile, which the next look will find. */
        if (error_discard(
                input_read_at(file->fd, file->done.size, buffer_reserve(&piece, length), length)))
            break;
        piece.size = length;
        if (look->no_code && file->kind == TRC_FILE_JITDUMP &&
            !(piece.size = blank_code(&piece, !file->done.size, &wanted))) {
            if (wanted > room && wanted <= RECORD_SIZE_MAX) {
                room = wanted;
                continue;
            }
            file->holds_back = wanted > length;
            break;
        }
        if (!trace_output_may_attach(look->output, piece.size, file->path)) {
            *whole = false;
            break;
        }
        TRY(attach(file, look, growth, buffer_bytes(&piece)));
    }
    return NULL;
}
