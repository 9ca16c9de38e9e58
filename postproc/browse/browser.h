/* What the browser shows, where it has been, and the pages that follow from that. */
#pragma once

#include "postproc/browse/browse.h"
#include "postproc/browse/flame.h"
#include "postproc/browse/screen.h"

enum layout {
    LAYOUT_VIEW,
    LAYOUT_FLAME,
    LAYOUT_CODE, /* source, and assembly */
    LAYOUT_KEYS,
    LAYOUT_WARNINGS,
    LAYOUT_OUTPUT,
};

#define SEARCH_SIZE 128
#define CURSOR_UNSET SIZE_MAX

/* A plain value, which going back restores. What it points to is the browser's, and never changes.
 */
struct place {
    enum layout layout;
    const struct view *view;
    struct query query;
    const char *function; /* of the callers or the code */
    int64_t line;         /* in that code, to start at; or -1 */
    enum row_order order;
    bool inverted, compares;
    uint64_t zoom;
    double zoom_percent;
    char search[SEARCH_SIZE];
    unsigned pane;
    size_t cursor[2], top[2]; /* lines, or a flame graph's box and level */
};

struct area {
    int line, column, lines, columns;
};

/* The profile, or the base. */
struct side_state {
    struct profile *profile;
    struct warnings warnings;
    struct selection *selection;
};

struct browser {
    const struct browse_request *request;
    struct screen screen;
    struct place place;
    VECTOR(struct place) history;
    struct map toggled; /* branches of the tree */
    struct arena arena;

    struct side_state sides[2];
    char *selected; /* the query of the selections, in words */
    struct view_settings settings;
    struct page pages[2];
    flame_vector boxes;
    u64_vector activity;  /* for each column */
    uint64_t from, until; /* the span of that */

    struct buffer keys; /* the text of LAYOUT_KEYS */
    bool is_stale, is_typing, is_done;
    bool is_frozen, shows_recent; /* with --live */
    int dragged_from;
    char *message, *parting; /* at the foot; and printed afterwards */
};

void browser_free(struct browser *browser);
/* Loads anew. After an error the profile is the old one. */
struct error *browser_load(struct browser *browser) MUST_CHECK;
/* Makes the pages of the place. */
void browser_build(struct browser *browser);

/* Remembers the place, for a change that follows. */
struct place *browser_leave(struct browser *browser) NEVER_NULL;
void browser_say(struct browser *browser, const char *format, ...) PRINTF_LIKE(2, 3);
/* The command that prints what is on the screen. The caller frees it. */
char *browser_command(const struct browser *browser) NEVER_NULL;

struct area browser_area(const struct browser *browser, unsigned pane);
/* Of the pane's cursor, or PAGE_NO_ROW. */
uint32_t browser_row(const struct browser *browser, unsigned pane);
/* Whether a search hides the other rows, as it does in a list. */
bool browser_filters(const struct browser *browser);
/* Whether a row of the other pane of code is of the cursor's line. */
bool browser_is_counterpart(const struct browser *browser, uint32_t row);

extern const struct view view_functions, view_callers, view_tree, view_source, view_asm, view_lines,
    view_loops, view_waits, view_threads, view_ranks, view_modules, view_overview;

/* The screens of the keys 1 to 9 and 0. */
extern const struct tab {
    const char *name;
    const struct view *view;
    enum layout layout;
} browser_tabs[10];
