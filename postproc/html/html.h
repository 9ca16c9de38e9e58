/*
 * --format html: one page that holds its own style, script and data, and opens from disk.
 * docs/html.md describes it, and script/types.js the data.
 */
#pragma once

#include "postproc/compare/compare.h"
#include "postproc/export/export.h"

/* Above this many samples the page has no timeline, so their times need not be read. */
#define HTML_TIMED_SAMPLES_MAX 8000000

/* Load the profile with TIMES_ALL and `pages`. */
exporter html_write;
/* The same with a differential flame graph, unless the comparison is NULL. */
comparison_exporter html_write_comparison;
