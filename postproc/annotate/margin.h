/* The percentages at the left of the text reports of code, and lines that fit the terminal. */
#pragma once

#include "postproc/render/render.h"

struct margin {
    const struct rendering *to;
    const struct table *table;
    bool samples; /* a column with the sort event's self samples */
    bool totals;  /* total beside self */
    struct buffer line;
    size_t used; /* cells of `line` */
    enum style style;
};

/* It shows totals when any row's differ from its self counts. */
struct margin margin_for(const struct rendering *to, const struct table *table);
void margin_free(struct margin *margin);
#define AUTO_MARGIN CLEANUP(margin_free)

/* Each of these starts a line. */
void margin_put_headings(struct margin *margin);
void margin_put_counts(struct margin *margin, size_t row);
void margin_put_blank(struct margin *margin);
/* Prints a whole line: the function of rows [first, end), its module, its share, and `remark`. */
void margin_print_title(struct margin *margin, size_t first, size_t end, const char *remark);

/* Appends text made printable. A `width` other than 0 is filled with spaces or cut to. */
void margin_put(struct margin *margin, enum style style, const char *text, size_t width);
void margin_printf(struct margin *margin, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* The cells left on the line; SIZE_MAX when lines may have any length. */
size_t margin_room(const struct margin *margin);
void margin_end_line(struct margin *margin);

bool margin_has_samples(const struct table *table, size_t row);
/* By the row's self share of the sort event. */
enum style margin_heat(const struct margin *margin, size_t row);
