/* The source text that a page holds: the lines of chosen functions, and some around them. */
#pragma once

#include "postproc/html/catalog.h"
#include "postproc/render/json.h"

/* Frames of the run's profile, each naming a line to show. They may repeat. */
typedef VECTOR(struct profile_frame) line_vector;

/*
 * Appends the member `excerpts` for `functions`, indexes into the run's, in that order while there
 * is room. Their sampled lines are shown as well as those in `lines`, which is reordered.
 */
void excerpts_append(struct catalog *catalog, const struct view_settings *settings,
                     const u32_vector *functions, line_vector *lines, struct json *out);
