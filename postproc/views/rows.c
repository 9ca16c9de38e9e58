#include "postproc/views/rows.h"

bool rows_show_module(const struct profile *profile, const struct view_settings *settings,
                      uint32_t module)
{
    switch (profile->modules.items[module].info.kind) {
    case MODULE_SHARED:
        return settings->sections & SECTION_SHARED;
    case MODULE_KERNEL:
        return settings->sections & SECTION_KERNEL;
    case MODULE_KMOD:
        return settings->sections & SECTION_KMOD;
    default:
        return settings->sections & SECTION_USER;
    }
}

bool rows_show_function(const struct selection *selection, const struct view_settings *settings,
                        uint32_t index)
{
    return selection_has_function(selection, index) &&
           rows_show_module(selection->profile, settings,
                            selection->profile->functions.items[index].module);
}

static uint32_t owner_of(const struct selection *selection, size_t group, bool by_process)
{
    uint32_t thread = selection->groups.items[group].owner.thread;
    return by_process ? selection->profile->threads.items[thread].process : thread;
}

struct group_lists group_lists_of(const struct selection *selection, bool by_process)
{
    size_t owners =
        by_process ? selection->profile->processes.count : selection->profile->threads.count;
    struct group_lists lists = {must_calloc(selection->groups.count + 1, sizeof(uint32_t)),
                                must_calloc(owners + 2, sizeof(uint32_t)), owners};
    for (size_t i = 0; i < selection->groups.count; i++)
        lists.starts[owner_of(selection, i, by_process) + 2]++;
    for (size_t i = 2; i < owners + 2; i++)
        lists.starts[i] += lists.starts[i - 1];
    for (uint32_t i = 0; i < selection->groups.count; i++)
        lists.groups[lists.starts[owner_of(selection, i, by_process) + 1]++] = i;

    return lists;
}

void group_lists_free(struct group_lists *lists)
{
    free(lists->groups);
    free(lists->starts);
}

void group_lists_count(const struct group_lists *lists, size_t owner, struct aggregate *aggregate)
{
    const uint32_t *starts = lists->starts + owner;
    aggregate_count_groups(aggregate, lists->groups + starts[0], starts[1] - starts[0]);
}

static void add_counted_rows(const struct row_source *source, struct table *table)
{
    vector_each (key, aggregate_rows(source->aggregate))
        if (source->shows ? source->shows(source, *key)
                          : rows_show_function(source->selection, source->settings, *key))
            source->describe(source, table,
                             table_add_row(table, *key, aggregate_self(source->aggregate, *key),
                                           aggregate_total(source->aggregate, *key)));
}

static void add_rows_by_thread(const struct row_source *source, struct table *table)
{
    static const struct column_spec specs[] = {
        {"tid", "TID", COLUMN_INTEGER, COLUMN_LEADING},
        {"thread", "Thread", COLUMN_TEXT, COLUMN_LEADING},
    };
    const struct selection *selection = source->selection;
    const struct profile *profile = selection->profile;
    size_t column = table_add_columns(table, specs, COUNT_OF(specs));
    AUTO_GROUP_LISTS struct group_lists lists = group_lists_of(selection, false);
    for (size_t thread = 0; thread < profile->threads.count; thread++) {
        size_t row = table_row_count(table);
        group_lists_count(&lists, thread, source->aggregate);
        add_counted_rows(source, table);
        for (; row < table_row_count(table); row++) {
            table_set_integer(table, row, column, profile->threads.items[thread].tid);
            table_set_text(table, row, column + 1, profile->threads.items[thread].name);
        }
    }
}

void rows_fill(const struct row_source *source, struct table *table)
{
    if (source->settings->per_thread) {
        add_rows_by_thread(source, table);
    } else {
        aggregate_count_all(source->aggregate);
        add_counted_rows(source, table);
        if (source->by_rank)
            view_add_spread_columns(source->aggregate, source->settings, table);
    }
    table_sort(table, source->selection->sort_event, source->order);
}

size_t view_add_function_columns(struct table *table)
{
    static const struct column_spec specs[] = {
        {"function", NULL, COLUMN_TEXT},
        {NULL, "Function", COLUMN_TEXT, COLUMN_SHRINKS},
        {"module", "Module", COLUMN_TEXT, COLUMN_SHRINKS},
    };
    return table_add_columns(table, specs, COUNT_OF(specs));
}

void view_set_function(const struct profile *profile, struct table *table, size_t row,
                       size_t first_column, uint32_t function)
{
    const struct profile_function *entry = &profile->functions.items[function];
    table_set_text(table, row, first_column, entry->name);
    table_set_text(table, row, first_column + 1, entry->label);
    table_set_text(table, row, first_column + 2, profile->modules.items[entry->module].name);
}

void rows_set_range(const struct profile *profile, struct table *table, size_t row,
                    size_t start_column, uint32_t function)
{
    const struct profile_function *entry = &profile->functions.items[function];
    if (entry->name)
        return;
    const struct profile_symbol *symbol = &profile->symbols.items[entry->symbol];
    table_set_address(table, row, start_column, symbol->start);
    table_set_address(table, row, start_column + 1, symbol->end);
}

void rows_add_group(const struct selection *selection, const struct profile_group *group,
                    struct table *table, size_t row)
{
    const struct profile *profile = selection->profile;
    struct tally *self = &table_self(table, row)[group->owner.event];
    struct tally *total = &table_total(table, row)[group->owner.event];
    if (!selection->chosen_stacks) {
        tally_add(self, group->total);
        tally_add(total, group->total);
        return;
    }
    for (struct tallies each = selection_tallies(selection, group); tallies_next(&each);) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[each.stack].location];
        if (selection_has_function(selection, profile_frames(profile, location)->function))
            tally_add(self, each.tally);
        tally_add(total, each.tally);
    }
}
