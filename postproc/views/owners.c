/* The views that count by who ran, not by what: processes, threads, cpus and ranks. */
#include "postproc/select/selection.h"
#include "postproc/views/process_details.h"
#include "postproc/views/rows.h"
#include "postproc/views/summary.h"

static bool has_samples(const struct selection *selection, const struct profile_group *group)
{
    struct tallies each = selection_tallies(selection, group);
    return tallies_next(&each);
}

/* Adds a row for each key that has samples. */
static void count_by(const struct selection *selection, struct table *table,
                     uint32_t (*key_of)(const struct profile *, const struct profile_group *))
{
    AUTO_MAP struct map rows = {0};
    vector_each (group, &selection->groups) {
        if (!has_samples(selection, group))
            continue;
        uint32_t key = key_of(selection->profile, group), next = (uint32_t)table_row_count(table);
        uint32_t row = map_intern(&rows, key, 0, next);
        if (row == next)
            table_add_row(table, key, NULL, NULL);
        rows_add_group(selection, group, table, row);
    }
}

static uint32_t process_of(const struct profile *profile, const struct profile_group *group)
{
    return profile->threads.items[group->owner.thread].process;
}

static uint32_t thread_of(const struct profile *profile, const struct profile_group *group)
{
    (void)profile;
    return group->owner.thread;
}

static uint32_t cpu_of(const struct profile *profile, const struct profile_group *group)
{
    (void)profile;
    return group->owner.cpu;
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

static void set_process(const struct selection *selection, struct table *table, size_t row,
                        size_t column, uint32_t index)
{
    const struct profile_process *process = &selection->profile->processes.items[index];
    const struct selected_rank *rank = &selection->ranks.items[selection->process_ranks[index]];
    table_set_integer(table, row, column, process->facts.pid);
    table_set_text(table, row, column + 1, process->facts.command);
    if (rank->number != TRC_NO_RANK)
        table_set_integer(table, row, column + 2, rank->number);
    table_set_text(table, row, column + 3, *rank->host ? rank->host : NULL);
}

void owners_build_processes(const struct selection *selection, const struct view_settings *settings,
                            struct table *table)
{
    (void)settings;
    size_t column = add_process_columns(selection->profile, table);
    count_by(selection, table, process_of);
    for (size_t row = 0; row < table_row_count(table); row++)
        set_process(selection, table, row, column, table->keys.items[row]);
    table_sort(table, selection->sort_event, TABLE_BY_SELF);
    process_details_add(selection, table);
}

static void build_threads(const struct selection *selection, const struct view_settings *settings,
                          struct table *table)
{
    const struct profile *profile = selection->profile;
    (void)settings;
    size_t tid = table_add_column(table, (struct column_spec){"tid", "TID", COLUMN_INTEGER});
    size_t name = table_add_column(
        table, (struct column_spec){"thread", "Thread", COLUMN_TEXT, COLUMN_SHRINKS});
    size_t column = add_process_columns(profile, table);
    count_by(selection, table, thread_of);
    for (size_t row = 0; row < table_row_count(table); row++) {
        uint32_t thread = table->keys.items[row];
        table_set_integer(table, row, tid, profile->threads.items[thread].tid);
        table_set_text(table, row, name, profile->threads.items[thread].name);
        set_process(selection, table, row, column, profile->threads.items[thread].process);
    }
    table_sort(table, selection->sort_event, TABLE_BY_SELF);
    process_details_add_to_threads(selection, table);
}

static void build_cpus(const struct selection *selection, const struct view_settings *settings,
                       struct table *table)
{
    (void)settings;
    size_t cpu = table_add_column(table, (struct column_spec){"cpu", "CPU", COLUMN_INTEGER});
    count_by(selection, table, cpu_of);
    for (size_t row = 0; row < table_row_count(table); row++) {
        if (table->keys.items[row] != TRC_NO_CPU)
            table_set_integer(table, row, cpu, table->keys.items[row]);
        else
            table_note(table,
                       "The row without a CPU holds the samples for which none was recorded.");
    }
    table_sort(table, selection->sort_event, TABLE_BY_SELF);
}

static void note_imbalance(const struct selection *selection, struct table *table)
{
    size_t event = selection->sort_event, slowest = 0;
    uint64_t sum = 0;
    for (size_t row = 0; row < selection->numbered_ranks; row++) {
        sum += table_self(table, row)[event].weight;
        if (table_self(table, row)[event].weight > table_self(table, slowest)[event].weight)
            slowest = row;
    }
    if (selection->numbered_ranks < 2 || !sum)
        return;
    double mean = (double)sum / (double)selection->numbered_ranks;
    table_note(table, "The slowest is rank %d, %.1f%% above the mean of %zu ranks.",
               selection->ranks.items[slowest].number,
               100 * ((double)table_self(table, slowest)[event].weight / mean - 1),
               selection->numbered_ranks);
}

static void build_ranks(const struct selection *selection, const struct view_settings *settings,
                        struct table *table)
{
    static const struct column_spec specs[] = {
        {"rank", "Rank", COLUMN_INTEGER},
        {"host", "Host", COLUMN_TEXT, COLUMN_SHRINKS},
    };
    (void)settings;
    size_t column = table_add_columns(table, specs, COUNT_OF(specs));
    for (uint32_t i = 0; i < selection->ranks.count; i++) {
        const struct selected_rank *rank = &selection->ranks.items[i];
        size_t row = table_add_row(table, i, NULL, NULL);
        if (rank->number != TRC_NO_RANK)
            table_set_integer(table, row, column, rank->number);
        table_set_text(table, row, column + 1, *rank->host ? rank->host : NULL);
    }
    vector_each (group, &selection->groups)
        rows_add_group(selection, group, table, selection_rank_of(selection, group->owner.thread));
    note_imbalance(selection, table);
    if (!selection->numbered_ranks && selection->ranks.count)
        table_note(table, "No process has an MPI rank, so each row is a whole run.");
    table_sort(table, selection->sort_event, TABLE_BY_SELF);
}

const struct view view_processes = {"processes", owners_build_processes};
const struct view view_threads = {"threads", build_threads};
const struct view view_cpus = {"cpus", build_cpus, .by_cpu = true};
const struct view view_ranks = {"ranks", build_ranks};
