#include "postproc/views/view.h"

static void limit_rows(const struct profile *profile, const struct view_settings *settings,
                       enum table_order order, struct table *table)
{
    size_t count = table_row_count(table), event = profile->sort_event;
    if (settings->limit == 0 && (!settings->top || count <= settings->top))
        return;
    AUTO_VECTOR u32_vector kept = {0};
    for (uint32_t row = 0; row < count && (!settings->top || kept.count < settings->top); row++) {
        const struct tally *counts =
            order == TABLE_BY_TOTAL ? table_total(table, row) : table_self(table, row);
        if (profile_percent(profile, event, counts[event].weight) >= settings->limit)
            vector_push(&kept, row);
    }
    table->rows_left_out += count - kept.count;
    table_keep(table, kept.items, kept.count);
}

const char *view_why_empty(const struct profile *profile)
{
    if (profile->filtered_out)
        return "No sample passes the filters.";
    vector_each (event, &profile->events)
        if (event->total.samples)
            return NULL;
    return "The trace holds no samples: the program ended too soon or only waited. A longer run or "
           "a higher -F gives some.";
}

void view_warn_without_stacks(struct profile *profile)
{
    if (!profile->has_stacks)
        profile_warn(profile,
                     "the trace has no call stacks, so the only callers known are those of "
                     "inlined code; record with -g");
}

static void explain_empty(const struct profile *profile, const struct view_settings *settings,
                          struct table *table)
{
    if (view_why_empty(profile))
        table_note(table, "%s", view_why_empty(profile));
    else if (table->rows_left_out)
        table_note(table, "No row reaches the limit of %g%% that -l sets.", settings->limit);
    else if (!table->notes.count)
        table_note(table, "No sample falls in the code that was selected.");
}

void view_run(const struct view *view, struct profile *profile,
              const struct view_settings *settings, struct table *table)
{
    view->build(profile, settings, table);
    bool printer_limits = view->traits & VIEW_PRINTER_LIMITS && settings->wishes.laid_out;
    if (!(view->traits & VIEW_LIMITS_ITSELF) && !printer_limits)
        limit_rows(profile, settings, view->order, table);
    if (!table_row_count(table))
        explain_empty(profile, settings, table);
}
