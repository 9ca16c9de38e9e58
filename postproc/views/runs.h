/* What tells one run from another, for the runs view and the page. */
#pragma once

#include "postproc/select/selection.h"

/* "2026-03-01T14:30:00Z" with `decimals` of a second, or NULL for a time of 0. */
const char *runs_date(uint64_t unix_time, unsigned decimals, struct arena *arena);
/* Each as KEY=VALUE. */
const string_vector *runs_tags(const struct profile_run *run, struct arena *arena) NEVER_NULL;
/* The indexes of the profile's runs, oldest first. The caller frees them. */
uint32_t *runs_in_order(const struct profile *profile) NEVER_NULL;
