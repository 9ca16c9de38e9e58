/* Counts both sides of a comparison into the same rows, and judges each row's change. */
#pragma once

#include "postproc/compare/compare.h"
#include "postproc/compare/statistics.h"
#include "postproc/render/units.h"
#include "postproc/select/edges.h"

/* Rows are pairs of functions or of modules, or indexes into `edges`. */
struct changes {
    struct experiment experiment;
    struct change total;
    VECTOR(struct change) rows;
    u32_vector order;                /* the rows to show, largest change first */
    struct aggregate *counts[SIDES]; /* over all repetitions */
    struct edges edges;              /* between pairs of functions */
    const struct unit *unit;
    const char *unit_name; /* "seconds", or for a plain count the event's name */
};

/* Compares one event: total weights for COMPARE_CALLS, and otherwise self weights. */
struct changes changes_of(const struct comparison *comparison, const struct view_settings *settings,
                          enum compare_by by, uint32_t sort_event);
void changes_free(struct changes *changes);
#define AUTO_CHANGES CLEANUP(changes_free)

/* A weight in the unit. */
static inline double changes_value(const struct changes *changes, double weight)
{
    return unit_value(changes->unit, weight);
}

/* A weight as a percentage of the base's total for one repetition. */
static inline double changes_percent(const struct changes *changes, double weight)
{
    return 100 * weight / changes->total.means[SIDE_BASE];
}

/* The least growth of the total that would have been significant, likewise. */
static inline double changes_detectable(const struct changes *changes)
{
    return changes_percent(changes, change_detectable(&changes->experiment, &changes->total));
}

/* What to call a pair of functions. The strings are the profiles' or the arena's. */
struct subject {
    const char *name, *label, *module, *path;
    bool inlined;
};

struct subject changes_function(const struct comparison *comparison, uint32_t pair,
                                struct arena *arena);
