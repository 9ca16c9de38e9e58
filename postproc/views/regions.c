/* The regions view: OpenMP's parallel regions, and how evenly their threads share the work. */
#include "postproc/select/regions.h"

#include "postproc/views/rows.h"

enum {
    THREADS = FUNCTION_COLUMNS,
    IMBALANCE,
    WAITING
};

static const struct column_spec columns[] = {
    {"threads", "Threads", COLUMN_INTEGER, COLUMN_LEADING},
    {"imbalance", "Imbal%", COLUMN_NUMBER, COLUMN_LEADING},
    {"waiting", "Waiting", COLUMN_NUMBER, COLUMN_LEADING, 3},
};

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    const struct profile *profile = selection->profile;
    AUTO_REGIONS struct regions regions = regions_find(selection);
    (void)settings;
    view_add_function_columns(table);
    table_add_columns(table, columns, COUNT_OF(columns));
    vector_each (region, &regions.all) {
        struct tally counts[PROFILE_EVENTS_MAX] = {0};
        counts[selection->sort_event] = counts[regions.event] = region->work;
        size_t row = table_add_row(table, region->function, counts, counts);
        view_set_function(profile, table, row, 0, region->function);
        table_set_integer(table, row, THREADS, (int64_t)region->threads);
        table_set_number(table, row, IMBALANCE, region_imbalance(region));
        if (profile->events.items[regions.event].unit == EVENT_UNIT_NANOSECONDS)
            table_set_number(table, row, WAITING, (double)region->waiting / 1e9);
    }
    if (!regions.all.count)
        table_note(table, "No sample is in a named parallel region of OpenMP.");
    else if (!profile->has_stacks)
        table_note(table, "Without -g, a region's time leaves out the functions that it calls.");
}

const struct view view_regions = {"regions", build};
