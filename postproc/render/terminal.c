#include "postproc/render/terminal.h"

#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "common/base/text.h"

#define WIDTH_MAX 10000
#define ELLIPSIS "..."

static unsigned detect_width(int fd)
{
    const char *columns = getenv("COLUMNS");
    uint64_t width;
    if (columns && text_parse_decimal(text_bytes(columns), &width) && width && width <= WIDTH_MAX)
        return (unsigned)width;
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

struct terminal terminal_detect(enum colour_choice colour, unsigned width, int fd)
{
    struct terminal terminal = {colour == COLOUR_ALWAYS, width};
    if (!isatty(fd))
        return terminal;
    const char *no_colour = getenv("NO_COLOR");
    if (colour == COLOUR_AUTO)
        terminal.colour = !(no_colour && *no_colour) && !text_equal(getenv("TERM"), "dumb");
    if (!terminal.width)
        terminal.width = detect_width(fd);
    return terminal;
}

enum style terminal_heat(double percent)
{
    return percent >= 5 ? STYLE_HOT : percent >= 0.5 ? STYLE_WARM : STYLE_PLAIN;
}

const char *terminal_style(const struct terminal *terminal, enum style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_HEADING] = "\033[1m", [STYLE_FAINT] = "\033[2m",
        [STYLE_WARM] = "\033[33m", [STYLE_HOT] = "\033[1;31m",
    };
    return terminal->colour ? sequences[style] : "";
}

/* Reports are UTF-8 whatever the user's locale is, so widths are asked of a UTF-8 one. */
static size_t code_width(uint32_t code)
{
    static locale_t utf8;
    static bool tried;
    if (!tried)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    tried = true;
    if (!utf8)
        return 1;
    locale_t previous = uselocale(utf8);
    int width = wcwidth((wchar_t)code);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

/* Steps over one character of printable text, and returns its width. */
static size_t step(const char *text, size_t size, size_t *at)
{
    uint32_t code = (uint8_t)text[*at];
    size_t length = code < 0x80 ? 1 : text_decode_utf8(text + *at, size - *at, &code);
    *at += MAX_OF(length, (size_t)1);
    return code < 0x80 ? 1 : code_width(code);
}

static size_t printable_width(const char *text, size_t size)
{
    size_t width = 0;
    for (size_t at = 0; at < size;)
        width += step(text, size, &at);
    return width;
}

size_t terminal_text_width(const char *text)
{
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    if (!text[plain])
        return plain;
    AUTO_BUFFER struct buffer printable = {0};
    return terminal_append_fitted(&printable, text, 0, CUT_END);
}

/* Where the last part of "a<b::c>::d(e::f)" starts. */
static size_t method_start(const char *name)
{
    size_t start = 0, depth = 0;
    for (size_t at = 0; name[at] && !text_starts_with(name + start, "operator"); at++) {
        depth += name[at] == '<' || name[at] == '(';
        depth -= depth && (name[at] == '>' || name[at] == ')');
        if (!depth && text_starts_with(name + at, "::"))
            start = at + 2;
    }
    return start;
}

static size_t append_without_scopes(struct buffer *out, const char *text, size_t width,
                                    size_t excess)
{
    size_t indent = strspn(text, " >"), method = method_start(text + indent);
    size_t dropped = MIN_OF(excess + strlen(ELLIPSIS), method);
    while (dropped < method && (text[indent + dropped] & 0xc0) == 0x80)
        dropped++;
    if (dropped <= strlen(ELLIPSIS))
        return terminal_append_fitted(out, text, width, CUT_END);
    AUTO_FREE char *shorter =
        must_format("%.*s%s%s", (int)indent, text,
                    dropped < excess + strlen(ELLIPSIS) ? "" : ELLIPSIS, text + indent + dropped);
    return terminal_append_fitted(out, shorter, width, CUT_END);
}

size_t terminal_append_fitted(struct buffer *out, const char *text, size_t width, enum text_cut cut)
{
    size_t start = out->size;
    text_append_printable(out, text);
    char *shown = buffer_text(out) + start;
    size_t size = out->size - start, full = printable_width(shown, size);
    if (!width || full <= width)
        return full;
    if (cut == CUT_SCOPE) {
        out->size = start;
        return append_without_scopes(out, text, width, full - width);
    }
    size_t dots = MIN_OF(strlen(ELLIPSIS), width), room = width - dots, at = 0, kept = 0;
    if (cut == CUT_END) {
        for (size_t next = 0, more; kept + (more = step(shown, size, &next)) <= room; at = next)
            kept += more;
        out->size = start + at;
        buffer_append(out, ELLIPSIS, dots);
        return kept + dots;
    }
    for (kept = full; kept > room;)
        kept -= step(shown, size, &at);
    memmove(shown + dots, shown + at, size - at);
    memset(shown, '.', dots);
    out->size = start + dots + size - at;
    return kept + dots;
}
