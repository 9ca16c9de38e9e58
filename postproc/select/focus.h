/* --function and --module: what they match, and the stacks that pass through a match. */
#pragma once

#include "postproc/select/selection.h"

/* Sets `chosen_functions` and `chosen_stacks`. */
void focus_apply(struct selection *selection, const struct filters *filters);

/*
 * Marks the modules that `typed` names, and tells whether there were any. The path or base name
 * wins; failing those, "libc" finds libc.so.6, "kernel" finds [kernel], and then * and ? apply.
 */
bool focus_match_modules(const struct profile *profile, const char *typed, bool *matches);

/* Likewise for functions: by name, symbol or address; then without scope or parameters; then * and
 * ?. */
bool focus_match_functions(const struct profile *profile, const char *typed, bool *matches);
/* For each function, whether one of the option's names matches it. The caller frees it. */
bool *focus_find_functions(const struct profile *profile, const char *option,
                           const string_vector *filter, struct warnings *warnings) NEVER_NULL;

/* The candidate that is nearest to `typed` or else holds it; or NULL. */
const char *focus_suggest(const char *typed, const string_vector *candidates);
void focus_warn_unmatched(struct warnings *warnings, const char *option, const char *what,
                          const char *typed, const string_vector *candidates);
