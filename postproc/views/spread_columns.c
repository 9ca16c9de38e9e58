/* view_add_spread_columns(): each row's least, mean and most over ranks or threads. */
#include "postproc/render/units.h"
#include "postproc/select/spread.h"
#include "postproc/views/view.h"

struct spread_group {
    const char *name;
    const struct spread *spreads;
    bool by_thread, in_text;
};

static void add_group(const struct aggregate *aggregate, size_t lanes, struct spread_group group,
                      struct table *table)
{
    const struct selection *selection = aggregate_selection(aggregate);
    /* Text shows seconds where there are any, since ranks may have been sampled at other rates. */
    const struct unit *unit = unit_of(&selection->profile->events.items[selection->sort_event]);
    bool is_time = unit->is_time;
    struct column_spec specs[] = {
        {"min", is_time ? NULL : "Min", COLUMN_INTEGER},
        {"mean", is_time ? NULL : "Mean", COLUMN_NUMBER, .decimals = 1},
        {"max", is_time ? NULL : "Max", COLUMN_INTEGER},
        {"min_seconds", is_time ? "Min" : NULL, COLUMN_NUMBER, .decimals = 3},
        {"mean_seconds", is_time ? "Mean" : NULL, COLUMN_NUMBER, .decimals = 3},
        {"max_seconds", is_time ? "Max" : NULL, COLUMN_NUMBER, .decimals = 3},
        {group.by_thread ? "max_thread" : "max_rank", "Slowest", COLUMN_INTEGER},
        {"imbalance", "Imbal%", COLUMN_NUMBER, .decimals = 1},
    };
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        bool is_last = i + 1 == COUNT_OF(specs);
        specs[i].flags = COLUMN_LEADING | (group.by_thread ? COLUMN_OPTIONAL : 0);
        specs[i].group = group.name;
        specs[i].title = group.in_text && (is_last || !group.by_thread) ? specs[i].title : NULL;
    }
    size_t column = table_add_columns(table, specs, COUNT_OF(specs));
    for (size_t row = 0; row < table_row_count(table); row++) {
        if (table->keys.items[row] >= aggregate_row_limit(aggregate))
            continue;
        const struct spread *spread = &group.spreads[table->keys.items[row]];
        double mean = (double)spread->sum.weight / (double)lanes;
        table_set_integer(table, row, column, (int64_t)spread->min.samples);
        table_set_number(table, row, column + 1, (double)spread->sum.samples / (double)lanes);
        table_set_integer(table, row, column + 2, (int64_t)spread->max.samples);
        if (is_time) {
            table_set_number(table, row, column + 3, unit_value(unit, (double)spread->min.weight));
            table_set_number(table, row, column + 4, unit_value(unit, mean));
            table_set_number(table, row, column + 5, unit_value(unit, (double)spread->max.weight));
        }
        if (spread->heaviest == PROFILE_NONE)
            continue;
        table_set_integer(table, row, column + 6,
                          group.by_thread
                              ? (int64_t)selection->profile->threads.items[spread->heaviest].tid
                              : selection->ranks.items[spread->heaviest].number);
        table_set_number(table, row, column + 7, 100 * ((double)spread->max.weight / mean - 1));
    }
}

void view_add_spread_columns(const struct aggregate *aggregate,
                             const struct view_settings *settings, struct table *table)
{
    const struct selection *selection = aggregate_selection(aggregate);
    bool has_stacks = selection->profile->has_stacks;
    if (selection->numbered_ranks > 1) {
        AUTO_SPREADS struct spreads ranks = spreads_of(aggregate, false);
        add_group(aggregate, ranks.count,
                  (struct spread_group){"ranks", ranks.self, .in_text = !has_stacks}, table);
        add_group(aggregate, ranks.count,
                  (struct spread_group){"ranks_total", ranks.total, .in_text = has_stacks}, table);
    }
    /* The threads of different programs have no work in common. */
    bool in_text = selection->sampled_processes == 1;
    if (selection->sampled_threads > selection->sampled_processes &&
        (in_text || !settings->wishes.laid_out)) {
        AUTO_SPREADS struct spreads threads = spreads_of(aggregate, true);
        add_group(aggregate, MAX_OF(threads.count, (size_t)1),
                  (struct spread_group){"threads", threads.total, true, in_text}, table);
    }
}
