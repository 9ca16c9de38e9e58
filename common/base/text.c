#include "common/base/text.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "common/base/arena.h"
#include "common/base/cursor.h"

/* The size of the blank at the start of `text`: white space, a no-break space or a byte order mark.
 */
static size_t blank_size(struct bytes text)
{
    if (!text.size || (text.data[0] > ' ' && text.data[0] < 0xc2))
        return 0;
    if (text.data[0] == ' ' || (text.data[0] >= '\t' && text.data[0] <= '\r'))
        return 1;
    if (text.size >= 2 && !memcmp(text.data, "\xc2\xa0", 2))
        return 2;
    return text.size >= 3 && !memcmp(text.data, "\xef\xbb\xbf", 3) ? 3 : 0;
}

static void advance(struct bytes *text, size_t size)
{
    if (size)
        *text = (struct bytes){text->data + size, text->size - size};
}

static void skip_blanks(struct bytes *text)
{
    for (size_t size; (size = blank_size(*text));)
        advance(text, size);
}

/* Control-Z ends files saved by DOS tools. */
static bool is_trailing_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\f' || byte == 0x1a;
}

bool text_next_line(struct text_lines *lines, struct bytes *line)
{
    while (lines->rest.size) {
        const uint8_t *start = lines->rest.data;
        size_t size = 0, left = lines->rest.size;
        while (size < left && start[size] != '\n' && start[size] != '\r')
            size++;
        bool crlf = left - size >= 2 && start[size] == '\r' && start[size + 1] == '\n';
        lines->terminated = size < left;
        lines->number++;
        advance(&lines->rest, size + lines->terminated + crlf);
        *line = (struct bytes){start, size};
        skip_blanks(line);
        while (line->size && is_trailing_blank(line->data[line->size - 1]))
            line->size--;
        if (line->size)
            return true;
    }
    return false;
}

struct bytes text_trim(struct bytes text)
{
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    for (; text.size && isspace(*text.data); text.size--)
        text.data++;
    return text;
}

struct bytes text_take_word(struct bytes *line)
{
    skip_blanks(line);
    struct bytes word = {line->data, 0};
    for (; line->size && !blank_size(*line); word.size++)
        advance(line, 1);
    skip_blanks(line);
    return word;
}

void text_append_character(struct buffer *out, uint32_t code)
{
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buffer_put_u8(out, (uint8_t)(lead[extra] | code >> 6 * extra));
    while (extra--)
        buffer_put_u8(out, 0x80 | (code >> 6 * extra & 0x3f));
}

void text_to_utf8(struct buffer *text)
{
    struct cursor in = cursor_over(buffer_bytes(text));
    uint16_t mark = cursor_u16(&in);
    if (mark != 0xfeff && mark != 0xfffe)
        return;
    in.big_endian = mark == 0xfffe;
    struct buffer converted = {0};
    while (cursor_left(&in) >= 2) {
        uint32_t code = cursor_u16(&in);
        if (code >> 10 == 0xd800 >> 10)
            code = 0x10000 + ((code & 0x3ff) << 10 | (cursor_u16(&in) & 0x3ff));
        text_append_character(&converted, code);
    }
    buffer_free(text);
    *text = converted;
}

static bool parse_digits(struct bytes text, unsigned base, uint64_t *value)
{
    uint64_t result = 0, largest = base == 16 ? UINT64_MAX / 16 : UINT64_MAX / 10;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = text.data[i] - (unsigned)'0', letter = (text.data[i] | 0x20u) - 'a';
        if (digit > 9)
            digit = letter < 6 ? letter + 10 : base;
        if (digit >= base || result > largest || result * base > UINT64_MAX - digit)
            return false;
        result = result * base + digit;
    }
    *value = result;
    return text.size > 0;
}

bool text_parse_hex(struct bytes text, uint64_t *value)
{
    if (text.size > 2 && text.data[0] == '0' && (text.data[1] | 0x20) == 'x')
        advance(&text, 2);
    return parse_digits(text, 16, value);
}

bool text_parse_decimal(struct bytes text, uint64_t *value)
{
    return parse_digits(text, 10, value);
}

bool text_parse_double(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && isfinite(*value);
}

bool text_parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "kmgt";
    char *end;
    double value = strtod(text, &end);
    if (end == text)
        return false;
    end += *end == ' ';
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
    if (unit) {
        value *= (double)(UINT64_C(1024) << 10 * (unit - units));
        end += 1 + (tolower((unsigned char)end[1]) == 'i');
    }
    if ((*end && strcasecmp(end, "b")) || !(value >= 0 && value < 0x1p63))
        return false;
    *bytes = (uint64_t)value;
    return true;
}

void text_split(const char *list, char separator, struct arena *arena, string_vector *parts)
{
    while (*list) {
        const char *end = strchrnul(list, separator);
        if (end > list)
            vector_push(parts, arena_copy(arena, list, (size_t)(end - list)));
        list = end + (*end != 0);
    }
}

bool text_starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && !strcmp(text + size - suffix_size, suffix);
}

bool text_equal(const char *a, const char *b)
{
    return a == b || (a && b && !strcmp(a, b));
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool text_starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && !text_starts_with(text, *starts))
        starts++;
    return *starts;
}

bool text_has_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}
