/* The views that count by who ran, not by what: processes, threads, cpus and ranks. */
#include "postproc/profile/tallies.h"
#include "postproc/views/summary.h"
#include "postproc/views/view.h"

/* Under --function or --module, self is what was sampled in a match and total what was under one.
 */
static void add_group(const struct profile *profile, const struct profile_group *group,
                      struct table *table, size_t row)
{
    struct tally *self = &table_self(table, row)[group->event];
    struct tally *total = &table_total(table, row)[group->event];
    if (!profile->stack_chosen) {
        tally_add(self, group->total);
        tally_add(total, group->total);
        return;
    }
    for (struct tallies each = tallies_of(profile, group); tallies_next(&each);) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[each.stack].location];
        if (profile->functions.items[profile_frames(profile, location)->function].chosen)
            tally_add(self, each.tally);
        tally_add(total, each.tally);
    }
}

static bool has_samples(const struct profile *profile, const struct profile_group *group)
{
    struct tallies each = tallies_of(profile, group);
    return tallies_next(&each);
}

/* Adds a row for each key that has samples. */
static void count_by(const struct profile *profile, struct table *table,
                     uint32_t (*key_of)(const struct profile *, const struct profile_group *))
{
    AUTO_MAP struct map rows = {0};
    vector_each (group, &profile->groups) {
        if (!has_samples(profile, group))
            continue;
        uint32_t key = key_of(profile, group), next = (uint32_t)table_row_count(table);
        uint32_t row = map_intern(&rows, key, 0, next);
        if (row == next)
            table_add_row(table, key, NULL, NULL);
        add_group(profile, group, table, row);
    }
}

static uint32_t process_of(const struct profile *profile, const struct profile_group *group)
{
    return profile->threads.items[group->thread].process;
}

static uint32_t thread_of(const struct profile *profile, const struct profile_group *group)
{
    (void)profile;
    return group->thread;
}

static uint32_t cpu_of(const struct profile *profile, const struct profile_group *group)
{
    (void)profile;
    return group->cpu;
}

static size_t add_process_columns(const struct profile *profile, struct table *table)
{
    const struct column_spec specs[] = {
        {"pid", "PID", COLUMN_INTEGER},
        {"command", "Process", COLUMN_TEXT, COLUMN_SHRINKS},
        {"rank", "Rank", COLUMN_INTEGER, COLUMN_OPTIONAL},
        {"host", profile->runs.count > 1 ? "Host" : NULL, COLUMN_TEXT, COLUMN_SHRINKS},
    };
    return table_add_columns(table, specs, COUNT_OF(specs));
}

static void set_process(const struct profile *profile, struct table *table, size_t row,
                        size_t column, const struct profile_process *process)
{
    const struct profile_rank *rank = &profile->ranks.items[process->rank];
    table_set_integer(table, row, column, process->facts.pid);
    table_set_text(table, row, column + 1, process->facts.command);
    if (rank->number != TRC_NO_RANK)
        table_set_integer(table, row, column + 2, rank->number);
    table_set_text(table, row, column + 3, *rank->host ? rank->host : NULL);
}

void owners_build_processes(struct profile *profile, const struct view_settings *settings,
                            struct table *table)
{
    (void)settings;
    size_t column = add_process_columns(profile, table);
    count_by(profile, table, process_of);
    for (size_t row = 0; row < table_row_count(table); row++)
        set_process(profile, table, row, column, &profile->processes.items[table->keys.items[row]]);
    table_sort(table, profile->sort_event, TABLE_BY_SELF);
}

static void build_threads(struct profile *profile, const struct view_settings *settings,
                          struct table *table)
{
    (void)settings;
    size_t tid = table_add_column(table, (struct column_spec){"tid", "TID", COLUMN_INTEGER});
    size_t name = table_add_column(
        table, (struct column_spec){"thread", "Thread", COLUMN_TEXT, COLUMN_SHRINKS});
    size_t column = add_process_columns(profile, table);
    count_by(profile, table, thread_of);
    for (size_t row = 0; row < table_row_count(table); row++) {
        uint32_t thread = table->keys.items[row];
        table_set_integer(table, row, tid, profile->threads.items[thread].tid);
        table_set_text(table, row, name, profile->threads.items[thread].name);
        set_process(profile, table, row, column, profile_process_of(profile, thread));
    }
    table_sort(table, profile->sort_event, TABLE_BY_SELF);
}

static void build_cpus(struct profile *profile, const struct view_settings *settings,
                       struct table *table)
{
    (void)settings;
    size_t cpu = table_add_column(table, (struct column_spec){"cpu", "CPU", COLUMN_INTEGER});
    count_by(profile, table, cpu_of);
    for (size_t row = 0; row < table_row_count(table); row++) {
        if (table->keys.items[row] != TRC_NO_CPU)
            table_set_integer(table, row, cpu, table->keys.items[row]);
        else
            table_note(table,
                       "The row without a CPU holds the samples for which none was recorded.");
    }
    table_sort(table, profile->sort_event, TABLE_BY_SELF);
}

static void note_imbalance(const struct profile *profile, struct table *table)
{
    size_t event = profile->sort_event, slowest = 0;
    uint64_t sum = 0;
    for (size_t row = 0; row < profile->numbered_ranks; row++) {
        sum += table_self(table, row)[event].weight;
        if (table_self(table, row)[event].weight > table_self(table, slowest)[event].weight)
            slowest = row;
    }
    if (profile->numbered_ranks < 2 || !sum)
        return;
    double mean = (double)sum / (double)profile->numbered_ranks;
    table_note(table, "The slowest is rank %d, %.1f%% above the mean of %zu ranks.",
               profile->ranks.items[slowest].number,
               100 * ((double)table_self(table, slowest)[event].weight / mean - 1),
               profile->numbered_ranks);
}

static void build_ranks(struct profile *profile, const struct view_settings *settings,
                        struct table *table)
{
    static const struct column_spec specs[] = {
        {"rank", "Rank", COLUMN_INTEGER},
        {"host", "Host", COLUMN_TEXT, COLUMN_SHRINKS},
    };
    (void)settings;
    size_t column = table_add_columns(table, specs, COUNT_OF(specs));
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        size_t row = table_add_row(table, i, NULL, NULL);
        if (rank->number != TRC_NO_RANK)
            table_set_integer(table, row, column, rank->number);
        table_set_text(table, row, column + 1, *rank->host ? rank->host : NULL);
    }
    vector_each (group, &profile->groups)
        add_group(profile, group, table, profile_process_of(profile, group->thread)->rank);
    note_imbalance(profile, table);
    if (!profile->numbered_ranks && profile->ranks.count)
        table_note(table, "No process has an MPI rank, so each row is a whole run.");
    table_sort(table, profile->sort_event, TABLE_BY_SELF);
}

const struct view view_processes = {"processes", owners_build_processes};
const struct view view_threads = {"threads", build_threads};
const struct view view_cpus = {"cpus", build_cpus, .by_cpu = true};
const struct view view_ranks = {"ranks", build_ranks};
