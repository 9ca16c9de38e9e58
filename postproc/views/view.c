#include "postproc/views/view.h"

#include <math.h>

#include "formats/trc/fact_keys.h"
#include "postproc/profile/advice.h"
#include "postproc/profile/facts.h"
#include "postproc/profile/short_names.h"

/* CPUs busy. */
#define IDLE_BELOW 0.01

static void limit_rows(const struct selection *selection, const struct view_settings *settings,
                       enum table_order order, struct table *table)
{
    size_t count = table_row_count(table), event = selection->sort_event;
    if (settings->limit == 0 && (!settings->top || count <= settings->top))
        return;
    AUTO_VECTOR u32_vector kept = {0};
    for (uint32_t row = 0; row < count && (!settings->top || kept.count < settings->top); row++) {
        const struct tally *counts =
            order == TABLE_BY_TOTAL ? table_total(table, row) : table_self(table, row);
        if (selection_percent(selection, event, counts[event].weight) >= settings->limit)
            vector_push(&kept, row);
    }
    table->rows_left_out += count - kept.count;
    table_keep(table, kept.items, kept.count);
}

const char *view_why_empty(const struct selection *selection)
{
    if (selection->filtered_out)
        return "No sample passes the filters.";
    for (size_t i = 0; i < selection->profile->events.count; i++)
        if (selection->events[i].total.samples)
            return NULL;
    const struct profile_run *run = selection->profile->runs.items;
    AUTO_BUFFER struct buffer text = {0};
    buffer_append_text(&text, "The trace holds no samples: ");
    if (facts_of_run(run, FACT_CHILDREN)) {
        buffer_append_text(&text, "the process has children that were not recorded; ");
        advice_append_again(&text, run, "--children");
    } else if (facts_of_run(run, FACT_OUTLIVED) || facts_of_run(run, FACT_UNFOLLOWED)) {
        buffer_append_text(&text, "the work was not followed, as the warning says.");
    } else if (selection->cpu.used == 0 && facts_of_run(run, FACT_PAUSED)) {
        buffer_append_text(&text, "the recording stayed paused; tcollect --control on starts it.");
    } else if (isnan(selection->cpu.sampled)) {
        buffer_append_text(&text, "the event did not happen often enough. A shorter period after "
                                  "the @ may give some.");
    } else if (selection->cpu.used < IDLE_BELOW * profile_elapsed(selection->profile)) {
        buffer_append_text(&text, "the program only waited; --wall shows for what.");
    } else {
        buffer_append_text(&text, "the program ended too soon or only waited. A longer run or a "
                                  "higher -F gives some.");
    }
    return string_pool_intern(selection->texts, buffer_text(&text));
}

void view_warn_without_stacks(const struct selection *selection)
{
    if (!selection->profile->has_stacks)
        warnings_add(selection->warnings,
                     "the trace has no call stacks, so the only callers known are those of "
                     "inlined code; record with -g");
}

static void explain_empty(const struct selection *selection, const struct view_settings *settings,
                          struct table *table)
{
    if (view_why_empty(selection))
        table_note(table, "%s", view_why_empty(selection));
    else if (table->rows_left_out)
        table_note(table, "No row reaches the limit of %g%% that -l sets.", settings->limit);
    else if (!table->notes.count)
        table_note(table, "No sample falls in the code that was selected.");
}

void view_add_short_names(const struct selection *selection, struct table *table)
{
    static const char *const keys[][2] = {{"function", "short_name"},
                                          {"caller", "caller_short_name"},
                                          {"callee", "callee_short_name"}};
    const struct profile *profile = selection->profile;
    AUTO_MAP struct map shortened = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++)
        if (profile->functions.items[i].short_name != profile->functions.items[i].name)
            map_intern(&shortened, (uintptr_t)profile->functions.items[i].name, 0, i);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        size_t full = table_find_column(table, keys[i][0]);
        if (full == TABLE_NO_COLUMN)
            continue;
        size_t column = table_add_column(table, (struct column_spec){keys[i][1]});
        for (size_t row = 0; row < table_row_count(table); row++) {
            const char *name = table_text(table, row, full);
            uint32_t function = map_get(&shortened, (uintptr_t)name, 0);
            /* A clone's symbol and a function of a base are not among the profile's functions. */
            AUTO_BUFFER struct buffer text = {0};
            if (function != MAP_NONE) {
                name = profile->functions.items[function].short_name;
            } else if (name && strstr(name, "::")) {
                short_name_append(&text, name);
                name = string_pool_intern(selection->texts, buffer_text(&text));
            }
            table_set_text(table, row, column, name);
        }
    }
}

static void add_aliases(const struct profile *profile, struct table *table)
{
    size_t full = table_find_column(table, "function");
    AUTO_MAP struct map folded = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++)
        if (profile->functions.items[i].aliases)
            map_intern(&folded, (uintptr_t)profile->functions.items[i].name, 0, i);
    if (full == TABLE_NO_COLUMN || !folded.count)
        return;
    size_t column = table_add_column(table, (struct column_spec){"aliases", NULL, COLUMN_TEXTS});
    for (size_t row = 0; row < table_row_count(table); row++) {
        uint32_t function = map_get(&folded, (uintptr_t)table_text(table, row, full), 0);
        if (function != MAP_NONE)
            table_set_texts(table, row, column, profile->functions.items[function].aliases);
    }
}

void view_add_metrics(const struct selection *selection, struct table *table)
{
    for (size_t i = 0; i < selection->metric_count; i++) {
        const struct metric *metric = &selection->metrics[i];
        const char *name = metric->name;
        while (table_find_column(table, name) != TABLE_NO_COLUMN)
            name = arena_format(&table->arena, "metric_%s", name);
        if (name != metric->name)
            warnings_add(selection->warnings,
                         "the view has a column '%s' of its own, so the metric is '%s'",
                         metric->name, name);
        AUTO_FREE char *total = must_format("%s_total", name);
        const struct column_spec specs[] = {
            {string_pool_intern(selection->texts, name), NULL, COLUMN_NUMBER},
            {string_pool_intern(selection->texts, total), NULL, COLUMN_NUMBER}};
        size_t column = table_add_columns(table, specs, COUNT_OF(specs));
        for (size_t row = 0; row < table_row_count(table); row++) {
            table_set_number(table, row, column, metric_value(metric, table_self(table, row)));
            table_set_number(table, row, column + 1, metric_value(metric, table_total(table, row)));
        }
    }
}

void view_run(const struct view *view, const struct selection *selection,
              const struct view_settings *settings, struct table *table)
{
    view->build(selection, settings, table);
    bool printer_limits = view->traits & VIEW_PRINTER_LIMITS && settings->wishes.laid_out;
    if (!(view->traits & VIEW_LIMITS_ITSELF) && !printer_limits) {
        enum table_order order = view->order;
        if (settings->order == ORDER_SELF || settings->order == ORDER_TOTAL) {
            order = settings->order == ORDER_SELF ? TABLE_BY_SELF : TABLE_BY_TOTAL;
            table_sort(table, selection->sort_event, order);
        }
        limit_rows(selection, settings, order, table);
        if (settings->order == ORDER_NAME)
            table_sort_by_name(table);
    }
    if (!settings->wishes.laid_out && !table->add_next_rows) {
        view_add_short_names(selection, table);
        add_aliases(selection->profile, table);
    }
    if (!settings->wishes.laid_out)
        view_add_metrics(selection, table);
    else if (selection->metric_count && view->traits & VIEW_FIXED_TEXT)
        table_note(table, "The text of this view has no room for --metric; its other formats do.");
    if (!table_row_count(table))
        explain_empty(selection, settings, table);
}
