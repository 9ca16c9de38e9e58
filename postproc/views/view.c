#include "postproc/views/view.h"

#include "postproc/annotate/annotate.h"

const struct view *view_get(enum view_id id)
{
    static const struct view views[VIEW_COUNT] = {
        [VIEW_SUMMARY] = {view_summary, view_print_summary, .limits_itself = true},
        [VIEW_PROCESSES] = {view_processes},
        [VIEW_THREADS] = {view_threads},
        [VIEW_CPUS] = {view_cpus, .by_cpu = true},
        [VIEW_RANKS] = {view_ranks},
        [VIEW_MODULES] = {view_modules, view_print_modules},
        [VIEW_FUNCTIONS] = {view_functions},
        [VIEW_LINES] = {view_lines},
        [VIEW_SOURCE] = {view_source, view_print_source, .limits_itself = true, .pages = true},
        [VIEW_LOOPS] = {view_loops, view_print_loops, .limits_itself = true, .pages = true},
        [VIEW_ADDRESSES] = {view_addresses},
        [VIEW_ASM] = {view_asm, view_print_asm, .limits_itself = true, .pages = true},
        [VIEW_UNRESOLVED] = {view_unresolved, view_print_unresolved},
        [VIEW_CALLERS] = {view_callers, view_print_callers, .order = TABLE_BY_TOTAL},
        [VIEW_TREE] = {view_tree, view_print_tree, .limits_itself = true},
    };
    return &views[id];
}

void view_limit(const struct profile *profile, const struct options *options,
                enum table_order order, struct table *table)
{
    size_t count = table_row_count(table), event = profile->sort_event;
    if (options->limit == 0 && (!options->top || count <= options->top))
        return;
    AUTO_VECTOR u32_vector kept = {0};
    for (uint32_t row = 0; row < count && (!options->top || kept.count < options->top); row++) {
        const struct tally *counts =
            order == TABLE_BY_TOTAL ? table_total(table, row) : table_self(table, row);
        if (profile_percent(profile, event, counts[event].weight) >= options->limit)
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

static void explain_empty(const struct profile *profile, const struct options *options,
                          struct table *table)
{
    if (view_why_empty(profile))
        table_note(table, "%s", view_why_empty(profile));
    else if (table->rows_left_out)
        table_note(table, "No row reaches the limit of %g%% that -l sets.", options->limit);
    else if (!table->notes.count)
        table_note(table, "No sample falls in the code that was selected.");
}

struct error *view_run(enum view_id id, struct profile *profile, const struct options *options,
                       struct table *table)
{
    const struct view *view = view_get(id);
    TRY(view->build(profile, options, table));
    if (!view->limits_itself)
        view_limit(profile, options, view->order, table);
    if (!table_row_count(table))
        explain_empty(profile, options, table);
    return NULL;
}
