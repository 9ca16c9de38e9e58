/* How text reports look where they are going: colour for heat, and a width to fit. */
#pragma once

#include "common/base/buffer.h"

enum colour_choice {
    COLOUR_AUTO,
    COLOUR_ALWAYS,
    COLOUR_NEVER,
};

/* A zeroed one is a file: no colour, and lines of any length. */
struct terminal {
    bool colour;
    unsigned width; /* or 0 */
};

/* What is left open, by COLOUR_AUTO or a width of 0, comes from the descriptor, NO_COLOR, TERM and
 * COLUMNS. */
struct terminal terminal_detect(enum colour_choice colour, unsigned width, int fd);

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_WARM,
    STYLE_HOT,
};

enum style terminal_heat(double percent);
/* The escape sequence that switches to the style; "" without colour. */
const char *terminal_style(const struct terminal *terminal, enum style style);

/* The cells that the text takes once it is made printable. */
size_t terminal_text_width(const char *text);

enum text_cut {
    CUT_END,
    CUT_START,
    CUT_SCOPE, /* a name loses its outer scopes first, after any indent, and then its end */
};

/* Appends the text made printable, cut with "..." to `width` unless that is 0. Returns its width.
 */
size_t terminal_append_fitted(struct buffer *out, const char *text, size_t width,
                              enum text_cut cut);
