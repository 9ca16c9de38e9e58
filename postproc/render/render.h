/* Prints a table. Write errors are left in the stream, for whoever closes it. */
#pragma once

#include <stdio.h>

#include "postproc/render/settings.h"
#include "postproc/render/table.h"
#include "postproc/render/terminal.h"

/* What every renderer is given. All of it is borrowed. */
struct rendering {
    const struct selection *selection;
    const struct view_settings *settings;
    struct terminal terminal;
    FILE *out;
    const char *view;      /* its name */
    bool explains_unnamed; /* so the foot need not point to the view that does */
    bool is_kept;          /* it goes to a named file, so text repeats the warnings in its foot */
};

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
