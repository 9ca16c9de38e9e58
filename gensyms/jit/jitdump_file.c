#include "gensyms/jit/jitdump_file.h"

#define MAGIC 0x4A695444u
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define FLAG_ARCH_TIMESTAMP 1
#define V8_PADDING 0xDEADBEEFu
#define SAME_PATH "\xff"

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
    cursor_skip(in, 16); /* pid, tid, and the address again */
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

void jitdump_next_line(struct cursor *in, struct jitdump_line *line)
{
    line->address = cursor_u64(in);
    line->line = cursor_u32(in);
    cursor_u32(in); /* the column */
    const char *path = cursor_string(in);
    if (strcmp(path, SAME_PATH))
        line->path = path;
}
