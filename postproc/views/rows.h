/* What the views that count by location have in common. */
#pragma once

#include "postproc/views/view.h"

struct row_source {
    struct aggregate *aggregate;
    void *context;
    /* Whether the aggregate's row passes --function, --module and -ukes; NULL for functions. */
    bool (*shows)(const struct row_source *source, uint32_t key);
    /* Sets the row's cells, whose key is still the aggregate's row. */
    void (*describe)(const struct row_source *source, struct table *table, size_t row);
    const struct selection *selection;
    const struct view_settings *settings;
    enum table_order order;
    bool by_rank; /* add the spread over ranks and threads */
};

/* Counts, adds the rows, and sorts them. With -t each thread gets rows of its own. */
void rows_fill(const struct row_source *source, struct table *table);

/* Whether -u, -s, -k and -e let the module through. Generated and unmapped code go with -u. */
bool rows_show_module(const struct profile *profile, const struct view_settings *settings,
                      uint32_t module);
bool rows_show_function(const struct selection *selection, const struct view_settings *settings,
                        uint32_t function);

/* The profile's groups in the order of their threads, or with `by_process` of their processes. */
struct group_lists {
    uint32_t *groups;
    uint32_t *starts; /* one for each thread or process, and one more */
    size_t owner_count;
};

struct group_lists group_lists_of(const struct selection *selection, bool by_process);
void group_lists_free(struct group_lists *lists);
#define AUTO_GROUP_LISTS CLEANUP(group_lists_free)
/* Counts the groups of one thread or process. */
void group_lists_count(const struct group_lists *lists, size_t owner, struct aggregate *aggregate);

/* Under --function or --module, self is what was sampled in a match and total what was under one.
 */
void rows_add_group(const struct selection *selection, const struct profile_group *group,
                    struct table *table, size_t row);

/* For an unnamed function, sets that column to its start and the next to its end. */
void rows_set_range(const struct profile *profile, struct table *table, size_t row,
                    size_t start_column, uint32_t function);
/* The columns that view_add_function_columns() adds, for the views that start with them. */
#define FUNCTION_COLUMNS 3
