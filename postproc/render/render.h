/* Prints a table. Write errors are left in the stream, for whoever closes it. */
#pragma once

#include <stdio.h>

#include "postproc/render/settings.h"
#include "postproc/render/table.h"
#include "postproc/render/terminal.h"

/* Where in a text report a row of its table starts. */
struct row_mark {
    size_t at;
    uint32_t row;
};
typedef VECTOR(struct row_mark) row_mark_vector;

/* What every renderer is given. All of it is borrowed. */
struct rendering {
    const struct selection *selection;
    const struct view_settings *settings;
    struct terminal terminal;
    FILE *out;
    const char *view;       /* its name */
    bool explains_unnamed;  /* so the foot need not point to the view that does */
    bool is_about_totals;   /* so text shows the metrics of those, and not of self */
    bool is_kept;           /* it goes to a named file, so text repeats the warnings in its foot */
    row_mark_vector *marks; /* for a front end that points at rows; or NULL */
};

/* The next line that is written shows this row. */
static inline void render_mark_row(const struct rendering *to, size_t row)
{
    if (to->marks)
        vector_push(to->marks, (struct row_mark){(size_t)ftell(to->out), (uint32_t)row});
}

/* The rows in aligned columns under their headings, and nothing else. */
void render_text(const struct rendering *to, const struct table *table);
void render_text_rows(const struct rendering *to, const struct table *table, const uint32_t *rows,
                      size_t count);
/* What goes above and below every text report: what was recorded; losses and unnamed samples. */
void render_text_head(const struct rendering *to);
void render_text_foot(const struct rendering *to, const struct table *table);
/* A line with the main reason that stacks were cut and its fix, where the traces tell. */
void render_text_cuts(const struct rendering *to);

void render_tsv(const struct rendering *to, const struct table *table);
void render_csv(const struct rendering *to, const struct table *table);
void render_json(const struct rendering *to, const struct table *table);
/* path:function:line:percentage, from the columns of those names. */
void render_emacs(const struct rendering *to, const struct table *table);
