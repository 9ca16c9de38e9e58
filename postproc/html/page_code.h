/* The loops, assembly and source that a page holds: those of the hottest functions, up to a size.
 */
#pragma once

#include "postproc/html/catalog.h"
#include "postproc/render/json.h"

/*
 * Appends the members for loops to the JSON object in `header`, and a Code object to `code`; see
 * script/types.js. Returns the innermost loop of each of the catalog's locations, or PROFILE_NONE,
 * which the caller frees. It may add functions and paths to the catalog, and warnings.
 */
uint32_t *page_code_append(struct catalog *catalog, const struct view_settings *settings,
                           struct json *header, struct json *code) NEVER_NULL;
