/* Which functions a view of code covers, and in what order. */
#pragma once

#include "postproc/render/settings.h"
#include "postproc/render/table.h"

enum coverage_unit {
    COVER_HOLDERS,       /* the functions that hold machine code */
    COVER_SOURCE_BODIES, /* each holder, followed by the functions that were inlined into it */
};

/* -l, or else the default that the reader wishes, which --function lifts. */
double coverage_limit(const struct view_settings *settings);
/* Appends the functions that pass --function, --module and the limit, hottest first. */
void coverage_choose(const struct selection *selection, const struct view_settings *settings,
                     enum coverage_unit unit, u32_vector *functions);
/* Keeps the first --top of them. */
void coverage_keep_top(const struct view_settings *settings, u32_vector *functions);
/* Adds a note when the limit has left no function. */
void coverage_explain_none(const struct profile *profile, const struct view_settings *settings,
                           const u32_vector *functions, struct table *table);
