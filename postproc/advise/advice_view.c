/* The advice view: the findings, by the time at stake. */
#include "postproc/advise/findings.h"
#include "postproc/render/grid.h"
#include "postproc/views/view.h"

enum {
    FINDING,
    TEXT,
    FUNCTION,
    MODULE,
    PATH,
    LINE,
    PERCENT,
    EVIDENCE,
    REMEDY,
    TITLE,
};

static const struct column_spec columns[] = {
    {"finding"},
    {"text"},
    {"function"},
    {"module"},
    {"path"},
    {"line", NULL, COLUMN_INTEGER},
    {"percent", NULL, COLUMN_NUMBER},
    {"evidence"},
    {"remedy"},
    {NULL},
};

static void add_row(const struct findings *findings, const struct finding *finding,
                    struct table *table)
{
    const struct profile *profile = findings->selection->profile;
    const char *place = finding_place(findings, finding);
    struct tally counts[PROFILE_EVENTS_MAX] = {0};
    for (size_t i = 0; i < profile->events.count; i++)
        if (i == finding->event || profile_event_repeats(&profile->events.items[i]))
            counts[i] = finding->stake;
    size_t row = table_add_row(table, finding->function, counts, counts);
    table_set_text(table, row, FINDING, finding->word);
    table_set_text(table, row, TEXT,
                   findings_text(findings, "%s %s", finding->evidence, finding->remedy));
    table_set_text(table, row, FUNCTION, finding->name);
    if (finding->function != PROFILE_NONE)
        table_set_text(
            table, row, MODULE,
            profile->modules.items[profile->functions.items[finding->function].module].name);
    table_set_text(table, row, PATH, finding->path);
    if (finding->line)
        table_set_integer(table, row, LINE, finding->line);
    table_set_number(table, row, PERCENT, finding->percent);
    table_set_text(table, row, EVIDENCE, finding->evidence);
    table_set_text(table, row, REMEDY, finding->remedy);
    table_set_text(table, row, TITLE,
                   findings_text(findings, "%.0f%%: %s%s%s", finding->percent, finding->headline,
                                 *place ? ", in " : "", place));
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    AUTO_FINDINGS struct findings findings = findings_of(selection, settings);
    table_add_columns(table, columns, COUNT_OF(columns));
    vector_each (finding, &findings.all) {
        if (finding->percent >= settings->limit &&
            (!settings->top || table_row_count(table) < settings->top))
            add_row(&findings, finding, table);
        else
            table->rows_left_out++;
    }
    if (findings.event == PROFILE_NONE)
        table_note(table, "Advice needs samples of time or of cycles, and the trace has neither.");
    else if (!findings.all.count)
        table_note(table, "Nothing stands out. --view overview shows where the time goes.");
}

static void print(const struct rendering *to, const struct table *table)
{
    for (size_t row = 0; row < table_row_count(table); row++) {
        if (row)
            fputc('\n', to->out);
        render_mark_row(to, row);
        print_line(to, STYLE_HEADING, "%s", table_text(table, row, TITLE));
        print_line(to, STYLE_PLAIN, "%s", table_text(table, row, EVIDENCE));
        print_line(to, STYLE_PLAIN, "Try: %s", table_text(table, row, REMEDY));
    }
}

const struct view view_advice = {
    "advice", build, print, VIEW_LIMITS_ITSELF | VIEW_HAS_LINES | VIEW_FIXED_TEXT, .pages = true};
