/* The page's Comparison, in script/types.js: the command line's pairs, means and verdicts. */
#pragma once

#include "postproc/html/catalog.h"
#include "postproc/render/json.h"

/* Appends the member `comparison`. It adds functions to the catalog, and must be the last to. */
void verdicts_append(struct catalog *catalog, const struct view_settings *settings,
                     struct json *out);
