/* --function and --module: what they match, and the stacks that pass through a match. */
#pragma once

#include "postproc/profile/profile.h"

/* Sets each function's `chosen` and the profile's `stack_chosen`, and drops the other `samples`. */
void focus_apply(struct profile *profile, const struct filters *filters);

/*
 * Marks the modules that `typed` names, and tells whether there were any. The path or base name
 * wins; failing those, "libc" finds libc.so.6, "kernel" finds [kernel], and then * and ? apply.
 */
bool focus_match_modules(const struct profile *profile, const char *typed, bool *matches);

/* The candidate that is nearest to `typed` or else holds it; or NULL. */
const char *focus_suggest(const char *typed, const string_vector *candidates);
void focus_warn_unmatched(struct profile *profile, const char *option, const char *what,
                          const char *typed, const string_vector *candidates);
