/*
 * A view turns a profile into a table, which gives it every tabular format.
 *
 * The keys of its rows index the profile's table of the same name in the processes, threads, ranks,
 * modules and functions views. In addresses they are locations, and in unresolved and tree
 * functions.
 */
#pragma once

#include "postproc/profile/aggregate.h"
#include "postproc/profile/edges.h"
#include "postproc/render/render.h"

/* Fills an empty table from table_for(), in the order to show. It may add warnings and notes. */
typedef struct error *view_builder(struct profile *profile, const struct options *options,
                                   struct table *table);
/* Prints what goes between the head and the foot of a text report. */
typedef void view_printer(const struct rendering *to, const struct table *table);

struct view {
    view_builder *build;
    view_printer *print;    /* NULL for render_text() */
    bool limits_itself;     /* `build` has applied --top and -l */
    enum table_order order; /* which count -l looks at, when it has not */
    bool by_cpu, pages;     /* what to ask of profile_load() */
};

const struct view *view_get(enum view_id id);
/* Applies --top and -l to the table of a view that does not do so itself. */
void view_limit(const struct profile *profile, const struct options *options,
                enum table_order order, struct table *table);
/* Builds the view and limits it. */
struct error *view_run(enum view_id id, struct profile *profile, const struct options *options,
                       struct table *table) MUST_CHECK;

/*
 * With several numbered ranks, adds min, mean, max, max_rank and imbalance under "ranks". The keys
 * of the table's rows must be rows of the aggregate.
 */
void view_add_rank_columns(const struct profile *profile, const struct aggregate *aggregate,
                           struct table *table);

/* Adds "function" (null when unnamed; text shows the label), "module", and returns the first. */
size_t view_add_function_columns(struct table *table);
void view_set_function(const struct profile *profile, struct table *table, size_t row,
                       size_t first_column, uint32_t function);

/* A sentence that says why there are no samples to show, or NULL when there are some. */
const char *view_why_empty(const struct profile *profile);
void view_warn_without_stacks(struct profile *profile);
/* Stands for the frames that are missing from a stack that was cut short. */
#define VIEW_CUT_LABEL "[cut short]"

/* What stands in for the caller of an edge that has none. */
static inline const char *view_no_caller_label(struct edge edge)
{
    return edge.caller == EDGE_FROM_CUT ? VIEW_CUT_LABEL : "[no caller]";
}

view_builder view_summary, view_processes, view_threads, view_cpus, view_ranks, view_modules,
    view_functions, view_lines, view_addresses, view_unresolved, view_callers, view_tree;
view_printer view_print_summary, view_print_modules, view_print_unresolved, view_print_callers,
    view_print_tree;
