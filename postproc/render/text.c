/* Text reports: a table as a grid, and the lines above and below it. */
#include <inttypes.h>

#include "postproc/render/grid.h"
#include "postproc/render/numbers.h"
#include "postproc/render/units.h"
#include "postproc/select/cuts.h"

#define COMMAND_SHOWN_MAX 200
/* About what the title takes beside the command. */
#define TITLE_REST 32

static bool has_totals(const struct rendering *to, const struct table *table)
{
    for (size_t row = 0; row < table_row_count(table); row++)
        if (memcmp(table_self(table, row), table_total(table, row),
                   table->event_count * sizeof(struct tally)))
            return true;
    return to->selection->profile->has_stacks;
}

static bool is_shown(const struct table *table, size_t column)
{
    const struct column_spec *spec = &table->columns.items[column].spec;
    if (!spec->title || !(spec->flags & COLUMN_OPTIONAL))
        return spec->title;
    for (size_t row = 0; row < table_row_count(table); row++) {
        const union cell *cell = table_cell(table, row, column);
        if (cell && (spec->type != COLUMN_FLAG || cell->flag))
            return true;
    }
    return false;
}

static void add_column(struct grid *grid, const struct column_spec *spec)
{
    enum grid_align align = GRID_RIGHT;
    if (spec->type == COLUMN_TEXT || spec->type == COLUMN_FLAG)
        align = spec->flags & COLUMN_PATH      ? GRID_PATH
                : spec->flags & COLUMN_SHRINKS ? GRID_NAME
                                               : GRID_LEFT;
    grid_add_column(grid, spec->title, align);
    vector_last(&grid->columns)->above = spec->group;
    vector_last(&grid->columns)->spare = spec->group != NULL;
    vector_last(&grid->columns)->optional = spec->flags & COLUMN_OPTIONAL;
}

static void add_cell(struct grid *grid, const struct table *table, size_t row, size_t column)
{
    const struct column_spec *spec = &table->columns.items[column].spec;
    const union cell *cell = table_cell(table, row, column);
    if (!cell)
        grid_text(grid, NULL);
    else if (spec->type == COLUMN_TEXT)
        grid_text(grid, cell->text);
    else if (spec->type == COLUMN_INTEGER)
        number_append_signed(grid_cell(grid, STYLE_PLAIN), cell->integer);
    else if (spec->type == COLUMN_ADDRESS)
        number_append_hex(grid_cell(grid, STYLE_PLAIN), cell->address);
    else if (spec->type == COLUMN_FLAG)
        grid_text(grid, cell->flag ? "yes" : NULL);
    else
        number_append_fixed(grid_cell(grid, STYLE_PLAIN), cell->number, spec->decimals);
}

void render_text_rows(const struct rendering *to, const struct table *table, const uint32_t *rows,
                      size_t count)
{
    AUTO_VECTOR u32_vector shown = {0};
    for (int leading = 1; leading >= 0; leading--)
        for (uint32_t i = 0; i < table->columns.count; i++)
            if (!!(table->columns.items[i].spec.flags & COLUMN_LEADING) == leading &&
                is_shown(table, i))
                vector_push(&shown, i);
    bool totals = has_totals(to, table);
    AUTO_GRID struct grid grid = {0};
    grid_add_count_columns(&grid, to, totals);
    vector_each (column, &shown)
        add_column(&grid, &table->columns.items[*column].spec);
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        grid_mark_row(&grid, row);
        grid_counts(&grid, to, table_self(table, row), totals ? table_total(table, row) : NULL);
        vector_each (column, &shown)
            add_cell(&grid, table, row, *column);
    }
    grid_print(&grid, to);
}

void render_text(const struct rendering *to, const struct table *table)
{
    if (table_row_count(table))
        render_text_rows(to, table, NULL, table_row_count(table));
}

void render_text_head(const struct rendering *to)
{
    const struct selection *selection = to->selection;
    const struct profile *profile = selection->profile;
    const struct trc_run *first = &profile->runs.items[0].facts;
    AUTO_BUFFER struct buffer text = {0};
    if (first->flags & TRC_RUN_WHOLE_MACHINE)
        buffer_append_text(&text,
                           *first->command ? "the whole machine during " : "the whole machine");
    /* A server that sets its title leaves the rest of its arguments empty. */
    size_t length = strlen(first->command);
    while (length > 3 && !strncmp(first->command + length - 3, " ''", 3))
        length -= 3;
    AUTO_FREE char *command = must_strndup(first->command, length);
    terminal_append_fitted(&text, command,
                           to->terminal.width
                               ? MAX_OF(to->terminal.width, TITLE_REST + 20) - TITLE_REST
                               : COMMAND_SHOWN_MAX,
                           CUT_END);
    AUTO_MAP struct map hosts = {0};
    vector_each (run, &profile->runs)
        map_at(&hosts, (uintptr_t)run->facts.host, 0);
    if (hosts.count > 1)
        buffer_printf(&text, " on %zu hosts", hosts.count);
    else if (*first->host)
        buffer_printf(&text, " on %s", first->host);
    if (profile->runs.count == 1 && *first->architecture)
        buffer_printf(&text, " (%s)", first->architecture);
    if (selection->numbered_ranks > 1)
        buffer_printf(&text, ", %zu ranks", selection->numbered_ranks);
    else if (profile->runs.count > 1)
        buffer_printf(&text, ", %zu runs", profile->runs.count);
    const char *title = buffer_text(&text);
    print_line(to, STYLE_HEADING, "Profile of %s",
               *title && *title != ' ' && *title != ',' ? title : profile->runs.items[0].file);
}

static void print_event(const struct rendering *to, size_t index)
{
    const struct profile_event *event = &to->selection->profile->events.items[index];
    const struct event_sums *sums = &to->selection->events[index];
    AUTO_BUFFER struct buffer text = {0};
    unit_append_amount(&text, unit_of(event), sums->total.weight);
    if (event->flags & TRC_EVENT_NO_KERNEL)
        buffer_append_text(&text, ", user mode only");
    if (event->flags & TRC_EVENT_NO_USER)
        buffer_append_text(&text, ", kernel mode only");
    if (event->running < 1)
        buffer_printf(&text, ", multiplexed: scaled from %.1f%% of the time", 100 * event->running);
    print_line(to, STYLE_PLAIN,
               "%s: %" PRIu64 " samples (%s), %" PRIu64 " lost, %" PRIu64 " throttled", event->name,
               sums->total.samples, buffer_text(&text), sums->lost, sums->throttled);
}

void render_text_cuts(const struct rendering *to)
{
    struct cut_summary cuts = cuts_summarise(to->selection);
    if (cuts.main)
        print_line(to, STYLE_WARM, "Most were cut because %s%s%s.", cuts.why, cuts.fix ? ": " : "",
                   cuts.fix ? cuts.fix : "");
}

static void print_shortcomings(const struct rendering *to)
{
    const struct selection *selection = to->selection;
    uint64_t unnamed = 0, samples = 0;
    for (size_t i = 0; i < selection->profile->events.count; i++) {
        if (profile_event_repeats(&selection->profile->events.items[i]))
            continue;
        unnamed += selection->events[i].unnamed.samples;
        samples += selection->events[i].total.samples;
    }
    if (selection->cpu.used > 0 && selection->cpu.sampled >= 0)
        print_line(to, STYLE_PLAIN, "CPU time: %.3f s used, %.3f s sampled", selection->cpu.used,
                   selection->cpu.sampled);
    if (selection->stacks_taken)
        print_line(to, STYLE_PLAIN, "Complete stacks: %.2f%% (%" PRIu64 " were cut short)",
                   100.0 * (double)selection->stacks_complete / (double)selection->stacks_taken,
                   selection->stacks_taken - selection->stacks_complete);
    if (100 * (selection->stacks_taken - selection->stacks_complete) > selection->stacks_taken)
        render_text_cuts(to);
    if (unnamed)
        print_line(to, STYLE_WARM, "Unresolved: %.*f%% of the samples (%" PRIu64 ") have no name%s",
                   samples / unnamed < 10000 ? 2 : 4, 100.0 * (double)unnamed / (double)samples,
                   unnamed,
                   to->explains_unnamed ? "" : "; --view unresolved gives the reason and the fix");
}

void render_text_foot(const struct rendering *to, const struct table *table)
{
    if (table->rows_left_out)
        print_line(to, STYLE_FAINT, "(%zu more %s below --top or -l)", table->rows_left_out,
                   table->rows_left_out > 1 ? "rows" : "row");
    if (table->notes.count && table_row_count(table))
        fputc('\n', to->out);
    vector_each (note, &table->notes)
        print_line(to, STYLE_PLAIN, "%s", *note);
    fputc('\n', to->out);
    for (size_t i = 0; i < to->selection->profile->events.count; i++)
        print_event(to, i);
    print_shortcomings(to);
    for (size_t i = 0; to->is_kept && i < to->selection->warnings->texts.strings.count; i++)
        print_line(to, STYLE_PLAIN, "Warning: %s", to->selection->warnings->texts.strings.items[i]);
}
