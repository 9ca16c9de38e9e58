/*
 * tprof -i and --live: a profile in the terminal. Its screens are the text of the same views, over
 * the same queries, with a cursor.
 *
 * Each part calls only later ones: browse, keys, actions, draw, moves, browser, flame, page,
 * screen.
 */
#pragma once

#include "postproc/drive/drive.h"
#include "postproc/views/view.h"

/* All of it is borrowed. */
struct browse_request {
    /* Loads the profile, or with `base` the one to compare with. Only `window` is needed of it. */
    struct error *(*load)(const void *context, bool base, struct time_window window,
                          struct warnings *warnings, struct profile **profile);
    const void *context;
    bool has_base;
    struct drive_live *live; /* or NULL */

    const struct view *view;
    struct query query;
    struct view_settings settings;
    enum colour_choice colour;
    const char *command, *base_words; /* "tprof FILE", and " --base FILE" */
};

/* A usage error unless both standard input and output are a terminal that can do it. */
struct error *browse_check_terminal(void) MUST_CHECK;
/* Returns when the user leaves, with the terminal as it was. `*signal` is one that ended it, or 0.
 */
struct error *browse_run(const struct browse_request *request, int *signal) MUST_CHECK;
