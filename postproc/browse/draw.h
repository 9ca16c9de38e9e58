/* Puts the browser on the screen: the tabs, the timeline, the pages and the foot. */
#pragma once

#include "postproc/browse/browser.h"

void draw_browser(const struct browser *browser);
/* The index in browser_tabs at a column of the first line, or -1. */
int draw_tab_at(const struct browser *browser, int column);
