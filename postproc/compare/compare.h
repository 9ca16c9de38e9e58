/* Compares a profile with a base: matches their functions, and tells changes from noise. */
#pragma once

#include "postproc/compare/match.h"
#include "postproc/views/view.h"

/* A side's runs, grouped into repetitions of the experiment. The ranks of one job are one. */
struct repetitions {
    size_t count;
    u32_vector *groups; /* for each, its indexes into profile->groups */
};

struct comparison {
    /* The new profile is borrowed, and the base is owned. */
    struct profile *profiles[SIDES];
    /* For each of the new profile's events, the base's; or PROFILE_NONE. */
    uint32_t base_events[PROFILE_EVENTS_MAX];
    struct repetitions repetitions[SIDES];
    struct matching matching;
};

/*
 * Reads options->base_inputs with the same filters, and adds the base's warnings to `profile`. A
 * base that has no counterpart of the sort event is an error.
 */
struct error *comparison_open(struct profile *profile, const struct options *options,
                              struct comparison *comparison) MUST_CHECK;
void comparison_free(struct comparison *comparison);
#define AUTO_COMPARISON CLEANUP(comparison_free)

/* A usage error unless the view and the format can be compared. */
struct error *compare_check_options(const struct options *options) MUST_CHECK;
/* Fills an empty table with options->view, compared, and applies --top and -l. */
void compare_build(const struct comparison *comparison, const struct options *options,
                   struct table *table);
view_printer compare_print;

/* Appends a line for the total and for each function that trips --fail-above. */
void compare_gate(const struct comparison *comparison, const struct options *options,
                  struct arena *arena, string_vector *reasons);
