#include "gensyms/jit/jitdump_file.h"

#include <ctype.h>

#include "common/base/text.h"

#define MAGIC 0x4A695444u
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define FLAG_ARCH_TIMESTAMP 1
#define V8_PADDING 0xDEADBEEFu
#define SAME_PATH 0xff
#define FREED_PREFIX 16

static struct cursor after_magic(struct bytes contents)
{
    struct cursor in = cursor_over(contents);
    uint32_t magic = cursor_u32(&in);
    in.big_endian = magic == __builtin_bswap32(MAGIC);
    if (magic != MAGIC && !in.big_endian)
        cursor_fail(&in, "the magic number is wrong");
    return in;
}

bool jitdump_has_magic(struct bytes contents)
{
    return !after_magic(contents).failure;
}

struct error *jitdump_open(struct bytes contents, struct jitdump_file *file)
{
    *file = (struct jitdump_file){.in = after_magic(contents)};
    struct cursor *in = &file->in;
    uint32_t version = cursor_u32(in), size = cursor_u32(in);
    file->machine = cursor_u32(in);
    file->from_v8 = cursor_u32(in) == V8_PADDING;
    file->pid = cursor_u32(in);
    cursor_u64(in); /* when it was made, on whatever clock the writer liked */
    file->own_clock = cursor_u64(in) & FLAG_ARCH_TIMESTAMP;
    cursor_seek(in, MAX_OF(size, HEADER_SIZE));
    TRY(error_wrap(cursor_error(in), "the jitdump's header is damaged"));
    if (version > 2)
        return error_new("jitdump version %u is unknown", version);
    return NULL;
}

static void read_placement(struct cursor *in, struct jitdump_record *record)
{
    record->pid = cursor_u32(in);
    cursor_skip(in, 12); /* the tid, and the address again */
    if (record->kind == JITDUMP_MOVE)
        record->old_address = cursor_u64(in);
    record->address = cursor_u64(in);
    record->size = cursor_u64(in);
    record->index = cursor_u64(in);
    if (record->size > UINT32_MAX || record->size > UINT64_MAX - record->address)
        cursor_fail(in, "its code is impossibly large");
    if (record->kind == JITDUMP_MOVE)
        return;
    record->name = cursor_string(in);
    if (cursor_left(in) >= record->size)
        record->data = cursor_bytes(in, record->size);
}

static void read_lines(struct cursor *in, struct jitdump_record *record)
{
    record->address = cursor_u64(in);
    record->line_count = cursor_u64(in);
    record->data = cursor_bytes(in, cursor_left(in));
}

/* Writers that map their file make it longer than its records. */
static bool only_zeros_left(struct cursor in)
{
    while (cursor_left(&in))
        if (cursor_u8(&in))
            return false;
    return true;
}

bool jitdump_next(struct jitdump_file *file, struct jitdump_record *record)
{
    struct cursor *in = &file->in;
    if (only_zeros_left(*in))
        return false;
    *record = (struct jitdump_record){.offset = in->at};
    uint32_t kind = cursor_u32(in), size = cursor_u32(in);
    record->time = cursor_u64(in);
    if (kind == MAGIC) /* the header again, from a writer that appends */
        size = HEADER_SIZE;
    if (size < RECORD_HEADER_SIZE)
        cursor_fail(in, "a record's size is impossible");
    struct cursor body = cursor_over(cursor_bytes(in, size - RECORD_HEADER_SIZE));
    if (in->failure)
        return false;
    body.big_endian = in->big_endian;
    record->kind = MIN_OF(kind, JITDUMP_OTHER);
    if (record->kind == JITDUMP_LINES)
        read_lines(&body, record);
    else if (record->kind != JITDUMP_OTHER)
        read_placement(&body, record);
    record->damage = body.failure;
    return true;
}

struct jitdump_lines jitdump_lines_open(const struct jitdump_file *file,
                                        const struct jitdump_record *record)
{
    struct jitdump_lines lines = {cursor_over(record->data), record->line_count, file->from_v8};
    lines.in.big_endian = file->in.big_endian;
    return lines;
}

void jitdump_lines_attach(struct jitdump_lines *lines, const struct jitdump_record *load)
{
    lines->address = load->address;
    lines->size = load->size;
    lines->name = load->name;
}

/* The path ends at the NUL that an address in the code follows, or else at the padding. */
static struct bytes take_path_with_nuls(struct jitdump_lines *lines)
{
    struct cursor scan = lines->in;
    size_t size = 0;
    while (cursor_left(&scan)) {
        if (cursor_u8(&scan)) {
            size = scan.at - lines->in.at;
            continue;
        }
        struct cursor next = scan;
        if (lines->left && cursor_u64(&next) - lines->address <= lines->size + JITDUMP_LINE_BIAS) {
            size = scan.at - 1 - lines->in.at;
            break;
        }
    }
    struct bytes path = cursor_bytes(&lines->in, size);
    cursor_skip(&lines->in, 1);
    return path;
}

/* V8's names end in " PATH:LINE:COLUMN". That path, if the damaged one can have been it. */
static struct bytes path_in_name(const char *name, struct bytes damaged)
{
    size_t end = strlen(name), kept = damaged.size - MIN_OF(damaged.size, FREED_PREFIX);
    for (int numbers = 0; numbers < 2; numbers++) {
        while (end && isdigit((unsigned char)name[end - 1]))
            end--;
        if (!end || name[--end] != ':')
            return (struct bytes){0};
    }
    if (end <= damaged.size || name[end - damaged.size - 1] != ' ' ||
        memcmp(name + end - kept, damaged.data + damaged.size - kept, kept))
        return (struct bytes){0};
    return (struct bytes){(const uint8_t *)name + end - damaged.size, damaged.size};
}

/*
 * The V8 of Node.js 20 writes a script's path from memory that it has freed. The length is right,
 * but the first bytes are the allocator's, and some of them are NULs.
 */
static struct bytes take_v8_path(struct jitdump_lines *lines)
{
    struct bytes path = take_path_with_nuls(lines);
    return path.size && memchr(path.data, 0, path.size) ? path_in_name(lines->name, path) : path;
}

bool jitdump_next_line(struct jitdump_lines *lines)
{
    struct cursor *in = &lines->in;
    if (!lines->left)
        return false;
    lines->left--;
    lines->line.address = cursor_u64(in);
    lines->line.line = cursor_u32(in);
    cursor_u32(in); /* the column */
    struct bytes path = lines->from_v8 ? take_v8_path(lines) : text_bytes(cursor_string(in));
    if (path.size != 1 || path.data[0] != SAME_PATH)
        lines->line.path = path;
    return !in->failure;
}
