/*
 * --format html: one page that holds its own style, script and data, and opens from disk.
 * docs/html.md describes it, and script/types.js the data.
 */
#pragma once

#include "postproc/profile/profile.h"

/* Above this many samples the page has no timeline, so their times need not be read. */
#define HTML_TIMED_SAMPLES_MAX 8000000

/* Load the profile with TIMES_ALL and `pages`. With --base, this reads the base itself. */
struct error *html_write(struct profile *profile, const struct options *options, FILE *out)
    MUST_CHECK;
