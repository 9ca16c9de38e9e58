/*
 * A view turns a profile into a table, which gives it every tabular format.
 *
 * The keys of its rows index the profile's table of the same name in the processes, threads, ranks,
 * modules and functions views. In addresses they are locations, and in unresolved, tree and the
 * views of code functions.
 */
#pragma once

#include "postproc/render/render.h"
#include "postproc/select/aggregate.h"
#include "postproc/select/edges.h"

/* Fills an empty table from table_for(), in the order to show. It may add warnings and notes. */
typedef void view_builder(const struct selection *selection, const struct view_settings *settings,
                          struct table *table);
/* Prints what goes between the head and the foot of a text report. */
typedef void view_printer(const struct rendering *to, const struct table *table);

enum view_trait {
    VIEW_LIMITS_ITSELF = 1,    /* `build` applies --top and -l */
    VIEW_PRINTER_LIMITS = 2,   /* `print` applies them, to tables of its own */
    VIEW_HAS_LINES = 4,        /* its rows have a path and a line, for an editor to open */
    VIEW_EXPLAINS_UNNAMED = 8, /* it says why samples have no name */
    VIEW_ONE_SCREEN = 16,      /* its text has a title of one line, and no foot */
    VIEW_FIXED_TEXT = 32,      /* its text shows no metrics */
};

/* What stands for a view's rows in a comparison with a base. */
enum compare_by {
    COMPARE_NOTHING,
    COMPARE_FUNCTIONS,
    COMPARE_MODULES,
    COMPARE_CALLS,
};

/* A view's own file defines one, and postproc/outputs.c lists it. */
struct view {
    const char *name;
    view_builder *build;
    view_printer *print; /* NULL for render_text() */
    unsigned traits;
    enum table_order order; /* which count -l looks at */
    enum compare_by compared;
    bool by_cpu, pages, times; /* what to ask of profile_load() */
};

/* Builds the view and limits it. */
void view_run(const struct view *view, const struct selection *selection,
              const struct view_settings *settings, struct table *table);

/*
 * With several numbered ranks, adds "ranks" and "ranks_total"; with several threads, "threads". The
 * keys of the table's rows must be rows of the aggregate.
 */
void view_add_spread_columns(const struct aggregate *aggregate,
                             const struct view_settings *settings, struct table *table);
/* Adds NAME and NAME_total for each --metric. */
void view_add_metrics(const struct selection *selection, struct table *table);
/* Adds "short_name" for a "function" column, and the like for a caller and a callee. */
void view_add_short_names(const struct selection *selection, struct table *table);

/* Adds "function" (null when unnamed; text shows the label), "module", and returns the first. */
size_t view_add_function_columns(struct table *table);
void view_set_function(const struct profile *profile, struct table *table, size_t row,
                       size_t first_column, uint32_t function);

/* A sentence that says why there are no samples to show, or NULL when there are some. */
const char *view_why_empty(const struct selection *selection);
void view_warn_without_stacks(const struct selection *selection);
/* Stands for the frames that are missing from a stack that was cut short. */
#define VIEW_CUT_LABEL "[cut short]"

/* What stands in for the caller of an edge that has none. */
static inline const char *view_no_caller_label(struct edge edge)
{
    return edge.caller == EDGE_FROM_CUT ? VIEW_CUT_LABEL : "[no caller]";
}
