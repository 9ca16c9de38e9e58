/* Where the cursor goes. */
#pragma once

#include "postproc/browse/browser.h"

/* Gives a new page's cursors their first place, and brings each into its area. */
void moves_settle(struct browser *browser);
/* By lines; in a flame graph, by levels. */
void moves_step(struct browser *browser, long lines);
void moves_step_aside(struct browser *browser, int step);
/* To the next match in that direction, or with 0 the first from here on. */
void moves_find(struct browser *browser, int step);
/* Returns whether the cursor was there already. */
bool moves_point_at(struct browser *browser, int line, int column);
/* The index of the page's line that the area shows `offset` lines from its top. */
size_t moves_line_at(const struct browser *browser, unsigned pane, int offset);
