/* The runs view: one row for each run, oldest first. */
#include "postproc/views/runs.h"

#include <math.h>
#include <time.h>

#include "common/base/text.h"
#include "formats/trc/fact_keys.h"
#include "postproc/profile/facts.h"
#include "postproc/profile/sort.h"
#include "postproc/render/grid.h"
#include "postproc/render/units.h"
#include "postproc/views/rows.h"

#define BAR_WIDTH 10

enum {
    FILE_NAME,
    DATE,
    HOST,
    COMMAND,
    TAGS,
    EXIT,
    ELAPSED,
    BUILD,
    SELF_SHARE,
    TOTAL_SHARE,
};

static const struct column_spec columns[] = {
    {"file"},
    {"date"},
    {"host"},
    {"command"},
    {"tags", NULL, COLUMN_TEXTS, COLUMN_PAIRS},
    {"exit", NULL, COLUMN_INTEGER},
    {"elapsed", NULL, COLUMN_NUMBER},
    {"builds", NULL, COLUMN_TEXTS},
    {"self_share", NULL, COLUMN_NUMBER},
    {"total_share", NULL, COLUMN_NUMBER},
};

const char *runs_date(uint64_t unix_time, unsigned decimals, struct arena *arena)
{
    time_t seconds = (time_t)(unix_time / 1000000);
    struct tm parts;
    char text[64];
    if (!unix_time || !gmtime_r(&seconds, &parts) || !strftime(text, sizeof text, "%FT%T", &parts))
        return NULL;
    AUTO_FREE char *fraction = must_format(".%06u", (unsigned)(unix_time % 1000000));
    return arena_format(arena, "%s%.*sZ", text, decimals ? (int)decimals + 1 : 0, fraction);
}

const string_vector *runs_tags(const struct profile_run *run, struct arena *arena)
{
    AUTO_VECTOR string_vector tags = {0};
    vector_each (fact, &run->stated)
        if (fact->process == TRC_FACT_OF_RUN && text_starts_with(fact->key, TRC_FACT_TAG_PREFIX))
            vector_push(&tags, arena_format(arena, "%s=%s", fact->key + strlen(TRC_FACT_TAG_PREFIX),
                                            fact->value));
    return arena_strings(arena, &tags);
}

uint32_t *runs_in_order(const struct profile *profile)
{
    size_t count = profile->runs.count;
    AUTO_FREE struct sort_item *items = must_calloc(count + 1, sizeof *items);
    uint32_t *order = must_calloc(count + 1, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (struct sort_item){profile->runs.items[i].facts.start_unix_time, i};
    sort_items(items, count);
    for (size_t i = 0; i < count; i++)
        order[i] = items[i].value;
    return order;
}

static void describe(const struct profile_run *run, struct table *table, size_t row)
{
    const struct trc_run *facts = &run->facts;
    uint64_t status;
    table_set_text(table, row, FILE_NAME, run->file);
    table_set_text(table, row, DATE, runs_date(facts->start_unix_time, 0, &table->arena));
    table_set_text(table, row, HOST, *facts->host ? facts->host : NULL);
    table_set_text(table, row, COMMAND, *facts->command ? facts->command : NULL);
    table_set_texts(table, row, TAGS, runs_tags(run, &table->arena));
    if (facts_number(facts_of_run(run, FACT_EXIT), &status))
        table_set_integer(table, row, EXIT, (int64_t)status);
    table_set_number(table, row, ELAPSED,
                     (double)(run->end_time - MIN_OF(run->end_time, facts->start_time)) / 1e6);
}

/* The builds that a run sampled, of the programs that have more than one. */
static void add_builds(const struct selection *selection, const uint32_t *rows, struct table *table)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE string_vector *builds = must_calloc(profile->runs.count, sizeof *builds);
    AUTO_MAP struct map seen = {0};
    vector_each (group, &selection->groups) {
        uint32_t run = profile_process_of(profile, group->owner.thread)->run;
        for (struct tallies each = tallies_of(group, NULL); tallies_next(&each);) {
            const struct profile_module *module =
                &profile->modules.items
                     [profile->locations.items[profile->stacks.items[each.stack].location].module];
            uint32_t next = (uint32_t)seen.count;
            if (module->name != module->plain_name &&
                map_intern(&seen, run, (uintptr_t)module->name, next) == next)
                vector_push(&builds[run], module->name);
        }
    }
    for (size_t run = 0; run < profile->runs.count; run++) {
        table_set_texts(table, rows[run], BUILD, arena_strings(&table->arena, &builds[run]));
        vector_free(&builds[run]);
    }
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    (void)settings;
    const struct profile *profile = selection->profile;
    size_t count = profile->runs.count, event = selection->sort_event;
    AUTO_FREE uint32_t *order = runs_in_order(profile);
    AUTO_FREE uint32_t *rows = must_calloc(count, sizeof *rows);
    AUTO_FREE double *wholes = must_calloc(count, sizeof *wholes);
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        rows[order[i]] = (uint32_t)table_add_row(table, order[i], NULL, NULL);
        describe(&profile->runs.items[order[i]], table, i);
    }
    vector_each (group, &selection->groups) {
        uint32_t row = rows[profile_process_of(profile, group->owner.thread)->run];
        rows_add_group(selection, group, table, row);
        wholes[row] += group->owner.event == event ? (double)group->total.weight : 0;
    }
    add_builds(selection, rows, table);
    for (size_t row = 0; row < count && selection->chosen_stacks; row++) {
        double self = (double)table_self(table, row)[event].weight;
        double total = (double)table_total(table, row)[event].weight;
        table_set_number(table, row, SELF_SHARE, wholes[row] ? self / wholes[row] : NAN);
        table_set_number(table, row, TOTAL_SHARE, wholes[row] ? total / wholes[row] : NAN);
    }
}

static void append_texts(struct buffer *out, const union cell *cell)
{
    for (size_t i = 0; i < cell->texts->count; i++)
        buffer_printf(out, "%s%s", i ? " " : "", cell->texts->items[i]);
}

static void add_share(struct grid *grid, const union cell *share, double most)
{
    if (share)
        grid_percent(grid, 100 * share->number);
    else
        grid_text(grid, NULL);
    struct buffer *bar = grid_cell(grid, STYLE_PLAIN);
    for (long i = share && most > 0 ? lround(BAR_WIDTH * share->number / most) : 0; i > 0; i--)
        buffer_put_u8(bar, '#');
}

/* A column that says the same in every row gives way to the others. */
static void add_column(struct grid *grid, const char *title, enum grid_align align,
                       const struct table *table, size_t column)
{
    bool differs = false, is_used = false;
    for (size_t row = 0; row < table_row_count(table); row++) {
        const union cell *cell = table_cell(table, row, column);
        if (columns[column].type == COLUMN_TEXT)
            differs |= !text_equal(table_text(table, row, column), table_text(table, 0, column));
        is_used |= cell && (columns[column].type == COLUMN_TEXTS     ? cell->texts->count != 0
                            : columns[column].type == COLUMN_INTEGER ? cell->integer != 0
                                                                     : true);
    }
    grid_add_column(grid, title, align);
    struct grid_column *added = vector_last(&grid->columns);
    added->hidden =
        !is_used || (columns[column].type == COLUMN_TEXT && column != FILE_NAME && !differs);
    added->optional = column == FILE_NAME;
}

static void print(const struct rendering *to, const struct table *table)
{
    const struct selection *selection = to->selection;
    const struct profile_event *event = &selection->profile->events.items[selection->sort_event];
    const struct unit *unit = unit_of(event);
    AUTO_GRID struct grid grid = {0};
    double most = 0;
    for (size_t row = 0; row < table_row_count(table); row++)
        if (table_cell(table, row, TOTAL_SHARE))
            most = fmax(most, table_cell(table, row, TOTAL_SHARE)->number);
    grid_add_column(&grid, "Started (UTC)", GRID_LEFT);
    grid_add_column(&grid, unit->title ? unit->title : event->name, GRID_RIGHT);
    grid_add_metric_columns(&grid, to);
    if (selection->chosen_stacks) {
        grid_add_column(&grid, "Of run%", GRID_RIGHT);
        grid_add_column(&grid, "", GRID_LEFT);
    }
    add_column(&grid, "Exit", GRID_RIGHT, table, EXIT);
    add_column(&grid, "Tags", GRID_NAME, table, TAGS);
    add_column(&grid, "Builds", GRID_NAME, table, BUILD);
    add_column(&grid, "Host", GRID_NAME, table, HOST);
    add_column(&grid, "Command", GRID_NAME, table, COMMAND);
    add_column(&grid, "File", GRID_PATH, table, FILE_NAME);
    for (size_t row = 0; row < table_row_count(table); row++) {
        const char *date = table_text(table, row, DATE);
        const union cell *status = table_cell(table, row, EXIT);
        grid_mark_row(&grid, row);
        buffer_printf(grid_cell(&grid, STYLE_PLAIN), "%.10s %.8s", date ? date : "",
                      date ? strchr(date, 'T') + 1 : "");
        unit_append_value(grid_cell(&grid, STYLE_PLAIN), unit,
                          table_total(table, row)[selection->sort_event].weight, unit->decimals);
        grid_metrics(&grid, to, table_total(table, row));
        if (selection->chosen_stacks)
            add_share(&grid, table_cell(table, row, TOTAL_SHARE), most);
        struct buffer *cell = grid_cell(&grid, STYLE_PLAIN);
        if (status)
            buffer_printf(cell, "%d", (int)status->integer);
        append_texts(grid_cell(&grid, STYLE_PLAIN), table_cell(table, row, TAGS));
        append_texts(grid_cell(&grid, STYLE_PLAIN), table_cell(table, row, BUILD));
        grid_text(&grid, table_text(table, row, HOST));
        grid_text(&grid, table_text(table, row, COMMAND));
        grid_text(&grid, table_text(table, row, FILE_NAME));
    }
    grid_print(&grid, to);
}

const struct view view_runs = {"runs", build, print, .order = TABLE_BY_TOTAL};
