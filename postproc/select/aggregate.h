/*
 * Counts samples into rows. The caller says which rows each location belongs to, and numbers the
 * rows as it likes, densely from 0. A sample is `self` to the first row of its own location, and
 * `total`, once, to every row of every location on its stack.
 *
 * One aggregate can count many parts of a selection in turn, each in time that follows its size.
 * It borrows the selection.
 */
#pragma once

#include "postproc/select/selection.h"

/* Appends the location's rows. PROFILE_NONE as the first gives the self samples to nobody. */
typedef void aggregate_rows_of(void *context, const struct profile *profile, uint32_t location,
                               u32_vector *rows);

/* Rows are indexes into profile->functions. It takes no context. */
aggregate_rows_of aggregate_by_function;
/* Rows are indexes into profile->modules, each a module's `code`. It takes no context. */
aggregate_rows_of aggregate_by_module;

/* Calls `rows_of` once for each location, in order. Nothing is counted yet. */
struct aggregate *aggregate_new(const struct selection *selection, aggregate_rows_of *rows_of,
                                void *context);
/* For rows that depend on the caller too: `rows_of` is given each stack in place of a location. */
struct aggregate *aggregate_new_by_stack(const struct selection *selection,
                                         aggregate_rows_of *rows_of, void *context);
void aggregate_free(struct aggregate *aggregate);
DEFINE_AUTO(aggregate, aggregate_free)

/* Each of these replaces the counts before it. */
void aggregate_count_all(struct aggregate *aggregate);
/* `groups` are indexes into the selection's. */
void aggregate_count_groups(struct aggregate *aggregate, const uint32_t *groups, size_t count);

const struct selection *aggregate_selection(const struct aggregate *aggregate);
/* One more than the highest row of any location. */
size_t aggregate_row_limit(const struct aggregate *aggregate);
/* The rows that have samples, self or total, in rising order. */
const u32_vector *aggregate_rows(const struct aggregate *aggregate);
/* One tally for each event. Any row may be asked for: one without samples gives zeros. */
const struct tally *aggregate_self(const struct aggregate *aggregate, uint32_t row);
const struct tally *aggregate_total(const struct aggregate *aggregate, uint32_t row);
/* What `rows_of` gave for the location. The items are the aggregate's. */
u32_vector aggregate_rows_at(const struct aggregate *aggregate, uint32_t location);
