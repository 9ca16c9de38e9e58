/* How text reports look where they are going: colour for heat, and a width to fit. */
#pragma once

#include "common/base/buffer.h"
#include "postproc/options.h"

/* A zeroed one is a file: no colour, and lines of any length. */
struct terminal {
    bool colour;
    unsigned width; /* or 0 */
};

/* From --color and --width, else from the descriptor, NO_COLOR, TERM and COLUMNS. */
struct terminal terminal_detect(const struct options *options, int fd);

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
};

/* Appends the text made printable, cut with "..." to `width` unless that is 0. Returns its width.
 */
size_t terminal_append_fitted(struct buffer *out, const char *text, size_t width,
                              enum text_cut cut);
