/*
 * --format html: one page that holds its own style, script and data, and opens from disk.
 * docs/html.md describes it, and script/types.js the data.
 */
#pragma once

#include "postproc/compare/compare.h"

/* Above this many samples the page has no timeline, so their times need not be read. */
#define HTML_TIMED_SAMPLES_MAX 8000000

/* Load the profile with TIMES_ALL and `pages`. */
struct error *html_write(struct profile *profile, const struct options *options, FILE *out)
    MUST_CHECK;
/* The same with a differential flame graph, unless `comparison` is NULL. */
struct error *html_write_comparison(struct profile *profile, const struct comparison *comparison,
                                    const struct options *options, FILE *out) MUST_CHECK;
