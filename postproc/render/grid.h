/*
 * Aligned columns of text, fitted to a terminal. Add the columns, then the cells row by row. Cells
 * are copied, and made printable when they are printed. A zeroed grid is empty.
 */
#pragma once

#include "postproc/render/render.h"

enum grid_align {
    GRID_RIGHT,
    GRID_LEFT,
    GRID_NAME, /* left, and the first to lose its end when the terminal is narrow */
    GRID_PATH, /* likewise its start */
};

struct grid_column {
    const char *title;
    const char *above; /* a second heading, shared with the neighbours that have the same pointer */
    enum grid_align align;
    bool is_subject; /* it gives way more slowly than the others; by default, the first that can */
    unsigned
        spare;     /* above 0, it may be left out to make room for the subject; the highest first */
    bool optional; /* it gives way to the subject without a word, the sooner the emptier it is */
    bool hidden;
    size_t filled;
    size_t width;
};

struct grid_cell {
    size_t at; /* in `text` */
    enum style style;
    bool spills; /* over the empty cells after it */
};

struct grid {
    VECTOR(struct grid_column) columns;
    VECTOR(struct grid_cell) cells;
    struct buffer text;
    row_mark_vector marks; /* `at` counts cells */
    bool clipped;          /* printing had to leave columns out */
    bool ruled;            /* headings are underlined with = */
};

void grid_free(struct grid *grid);
#define AUTO_GRID CLEANUP(grid_free)

void grid_add_column(struct grid *grid, const char *title, enum grid_align align);
/* The cells that follow show this row of a table. */
void grid_mark_row(struct grid *grid, size_t row);
/* Starts the next cell, whose text the caller appends to the buffer returned. */
struct buffer *grid_cell(struct grid *grid, enum style style);
/* NULL gives an empty cell. */
void grid_text(struct grid *grid, const char *text);
void grid_count(struct grid *grid, uint64_t count);
/* With two decimals, coloured by heat. */
void grid_percent(struct grid *grid, double percent);

/* A row with only these words, set in, under the first name. A NULL `name` adds none. */
void grid_add_remark(struct grid *grid, const char *lead, const char *name);

/* One for each --metric. */
void grid_add_metric_columns(struct grid *grid, const struct rendering *to);
void grid_metrics(struct grid *grid, const struct rendering *to, const struct tally *tallies);
/* Those, and before them for each event: seconds or samples, the self percentage, and with `totals`
 * the total's. */
void grid_add_count_columns(struct grid *grid, const struct rendering *to, bool totals);
void grid_counts(struct grid *grid, const struct rendering *to, const struct tally *self,
                 const struct tally *total_or_null);

void grid_print(struct grid *grid, const struct rendering *to);

/* Prints a line of prose, made printable and on a terminal wrapped between words. */
void print_line(const struct rendering *to, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Prints a lead and then a command, which is never wrapped, so that it can be pasted. */
void print_command(const struct rendering *to, const char *lead, const char *format, ...)
    PRINTF_LIKE(3, 4);
