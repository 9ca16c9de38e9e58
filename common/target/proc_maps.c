#include "common/target/proc_maps.h"

#include <errno.h>
#include <fcntl.h>

#include "common/base/cursor.h"
#include "common/base/input_file.h"
#include "common/base/text.h"

#define READ_SIZE 16384
#define DELETED " (deleted)"
#define ESCAPED_NEWLINE "\\012"

struct parser {
    proc_maps_visit *visit;
    void *context;
    size_t line_number;
    struct buffer path;
};

static void parser_free(struct parser *parser)
{
    buffer_free(&parser->path);
}

/* What comes before `end`, which is passed over; the rest when there is none. */
static struct bytes take_until(struct cursor *in, char end)
{
    size_t left = cursor_left(in);
    const uint8_t *found = left ? memchr(in->data + in->at, end, left) : NULL;
    struct bytes field = cursor_bytes(in, found ? (size_t)(found - (in->data + in->at)) : left);
    cursor_skip(in, found != NULL);
    return field;
}

static uint64_t take_hex(struct cursor *in, char end)
{
    uint64_t value = 0;
    if (!text_parse_hex(take_until(in, end), &value))
        cursor_fail(in, "not a number");
    return value;
}

static const char *decode_path(struct bytes text, struct buffer *path)
{
    const size_t escape_size = sizeof ESCAPED_NEWLINE - 1;
    size_t at = 0;
    path->size = 0;
    while (at < text.size && text.data[at] == ' ')
        at++;
    while (at < text.size) {
        bool escaped =
            text.size - at >= escape_size && !memcmp(text.data + at, ESCAPED_NEWLINE, escape_size);
        buffer_put_u8(path, escaped ? '\n' : text.data[at]);
        at += escaped ? escape_size : 1;
    }
    return buffer_text(path);
}

static struct error *parse_line(struct parser *parser, struct bytes line)
{
    struct cursor in = cursor_over(line);
    struct proc_mapping mapping = {0};
    mapping.start = take_hex(&in, '-');
    mapping.end = take_hex(&in, ' ');
    struct cursor rights = cursor_over(take_until(&in, ' '));
    mapping.readable = cursor_u8(&rights) == 'r';
    mapping.writable = cursor_u8(&rights) == 'w';
    mapping.executable = cursor_u8(&rights) == 'x';
    mapping.shared = cursor_u8(&rights) == 's';
    mapping.offset = take_hex(&in, ' ');
    mapping.major = take_hex(&in, ':');
    mapping.minor = take_hex(&in, ' ');
    if (!text_parse_decimal(take_until(&in, ' '), &mapping.inode) || in.failure || rights.failure ||
        mapping.end < mapping.start)
        return error_new("line %zu does not describe a mapping", parser->line_number);
    mapping.path = decode_path(cursor_bytes(&in, cursor_left(&in)), &parser->path);
    return parser->visit(parser->context, &mapping);
}

/* Only a newline ends a line: a path may hold a carriage return, or end in a blank. */
static struct error *parse_lines(struct parser *parser, struct bytes text)
{
    struct cursor in = cursor_over(text);
    while (cursor_left(&in)) {
        struct bytes line = take_until(&in, '\n');
        parser->line_number++;
        if (line.size)
            TRY(parse_line(parser, line));
    }
    return NULL;
}

struct error *proc_maps_parse(struct bytes text, proc_maps_visit *visit, void *context)
{
    CLEANUP(parser_free) struct parser parser = {visit, context};
    return parse_lines(&parser, text);
}

struct error *proc_maps_read(uint32_t pid, proc_maps_visit *visit, void *context)
{
    AUTO_FREE char *path = must_format("/proc/%u/maps", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(errno, "cannot open %s", path);
    CLEANUP(parser_free) struct parser parser = {visit, context};
    AUTO_BUFFER struct buffer text = {0};
    for (;;) {
        size_t got;
        TRY(error_wrap(input_read(fd, buffer_reserve(&text, READ_SIZE), READ_SIZE, &got), "%s",
                       path));
        text.size += got;
        if (got < READ_SIZE)
            return parse_lines(&parser, buffer_bytes(&text));
        const uint8_t *last = memrchr(text.data, '\n', text.size);
        size_t whole = last ? (size_t)(last - text.data) + 1 : 0;
        TRY(parse_lines(&parser, (struct bytes){text.data, whole}));
        text.size -= whole;
        memmove(text.data, text.data + whole, text.size);
    }
}

size_t proc_maps_live_length(const char *path)
{
    return strlen(path) - (text_ends_with(path, DELETED) ? sizeof DELETED - 1 : 0);
}
