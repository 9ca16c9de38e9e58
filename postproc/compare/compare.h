/* Compares a profile with a base: matches their functions, and tells changes from noise. */
#pragma once

#include "postproc/compare/match.h"
#include "postproc/views/view.h"

/* A side's runs, grouped into repetitions of the experiment. The ranks of one job are one. */
struct repetitions {
    size_t count;
    u32_vector *groups; /* for each, its indexes into the selection's groups */
};

struct comparison {
    const struct selection *selections[SIDES]; /* borrowed */
    /* For each of the new profile's events, the base's; or PROFILE_NONE. */
    uint32_t base_events[PROFILE_EVENTS_MAX];
    struct repetitions repetitions[SIDES];
    struct matching matching;
};

/*
 * Adds the base's warnings to the selection's. Both must have passed the same filters. A base that
 * has no counterpart of the sort event is an error.
 */
struct error *comparison_open(const struct selection *selection, const struct selection *base,
                              struct comparison *comparison) MUST_CHECK;
void comparison_free(struct comparison *comparison);
#define AUTO_COMPARISON CLEANUP(comparison_free)

/* Fills an empty table with the changes, and applies --top and -l. */
void compare_build(const struct comparison *comparison, enum compare_by by, uint32_t event,
                   const struct view_settings *settings, struct table *table);
view_printer compare_print;

/* Writes both sides whole, in a format that has no use for a table. */
typedef struct error *comparison_exporter(const struct selection *selection,
                                          const struct comparison *comparison,
                                          const struct view_settings *settings, FILE *out);

/*
 * Appends a line for the total and for each function that grew by more than `percent`. Fails where
 * a verdict would mean nothing: input is incomplete, or a command crashed or ended in another way.
 */
struct error *compare_gate(const struct comparison *comparison,
                           const struct view_settings *settings, double percent,
                           struct arena *arena, string_vector *reasons) MUST_CHECK;
