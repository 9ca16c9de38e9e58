/* The members of the page's Header, in script/types.js, that describe the run and name its parts.
 */
#pragma once

#include "postproc/html/rows.h"
#include "postproc/render/json.h"

/* Call it last: the catalog and the profile's warnings must be complete. */
void header_append(struct catalog *catalog, const struct rows *rows,
                   const struct view_settings *settings, struct json *out);
