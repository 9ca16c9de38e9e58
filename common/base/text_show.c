/* The half of text.h that prepares text for people. */
#include "common/base/text.h"

#include <ctype.h>

size_t text_decode_utf8(const char *text, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code = size ? bytes[0] : 0;
    if (*code < 0x80)
        return size > 0;
    size_t length = 2 + (*code >= 0xe0) + (*code >= 0xf0);
    if (*code < 0xc2 || *code > 0xf4 || length > size)
        return 0;
    uint32_t value = *code & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code = value;
    return length;
}

static bool is_printable(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !control && !reorders;
}

/* Whether the next eight bytes are all printable ASCII. */
static bool is_plain_word(const char *text)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return !((word | (word + ones) | (word - ' ' * ones)) & 0x80 * ones);
}

void text_append_printable(struct buffer *out, const char *text)
{
    size_t size = strlen(text), clean = 0;
    for (size_t at = 0; at < size;) {
        if (size - at >= 8 && is_plain_word(text + at)) {
            at += 8;
            continue;
        }
        if (text[at] >= ' ' && text[at] <= '~') {
            at++;
            continue;
        }
        uint32_t code;
        size_t length = text_decode_utf8(text + at, size - at, &code);
        if (length && is_printable(code)) {
            at += length;
            continue;
        }
        buffer_append(out, text + clean, at - clean);
        buffer_printf(out, "\\x%02x", (uint8_t)text[at]);
        clean = ++at;
    }
    buffer_append(out, text + clean, size - clean);
}

void text_append_shell_word(struct buffer *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%=";
    if (*word && !word[strspn(word, plain)]) {
        buffer_append_text(out, word);
        return;
    }
    buffer_put_u8(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buffer_append_text(out, "'\\''");
        else
            buffer_put_u8(out, (uint8_t)*word);
    }
    buffer_put_u8(out, '\'');
}

void text_append_size(struct buffer *out, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    buffer_printf(out, "%.*f %s", unit > 0, value, units[unit]);
}

enum {
    COMPARED_MAX = 64
};

static bool alike(char a, char b)
{
    return tolower((unsigned char)(a == '_' ? '-' : a)) ==
           tolower((unsigned char)(b == '_' ? '-' : b));
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, COMPARED_MAX), columns = strnlen(b, COMPARED_MAX);
    uint8_t cost[COMPARED_MAX + 1][COMPARED_MAX + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            unsigned best = (unsigned)(i + j);
            if (i && j) {
                best = MIN_OF(cost[i - 1][j], cost[i][j - 1]) + 1u;
                unsigned replace = cost[i - 1][j - 1] + (unsigned)!alike(a[i - 1], b[j - 1]);
                best = MIN_OF(best, replace);
            }
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = MIN_OF(best, cost[i - 2][j - 2] + 1u);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

const char *text_nearest(const char *typed, const char *const *candidates, size_t count)
{
    size_t size = strlen(typed), tolerated = MIN_OF(size / 3 + (size == 2), (size_t)4);
    size_t best_distance = tolerated + 1;
    const char *best = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!candidates[i])
            continue;
        size_t distance = edit_distance(typed, candidates[i]);
        if (size >= 3 && strcasestr(candidates[i], typed))
            distance = MIN_OF(distance, tolerated);
        if (distance < best_distance) {
            best_distance = distance;
            best = candidates[i];
        }
    }
    return best;
}
