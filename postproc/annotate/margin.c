#include "postproc/annotate/margin.h"

#include <inttypes.h>
#include <stdarg.h>

enum {
    PERCENT_WIDTH = 7,
    SAMPLES_WIDTH = 8,
    METRIC_WIDTH = 9,
    EVENT_NAME_MAX = 20
};

struct margin margin_for(const struct rendering *to, const struct table *table)
{
    struct margin margin = {.to = to, .table = table};
    for (size_t row = 0; row < table_row_count(table); row++)
        for (size_t event = 0; event < table->event_count; event++)
            margin.totals |=
                table_self(table, row)[event].samples != table_total(table, row)[event].samples;
    return margin;
}

void margin_free(struct margin *margin)
{
    buffer_free(&margin->line);
}

size_t margin_room(const struct margin *margin)
{
    size_t width = margin->to->terminal.width;
    return !width ? SIZE_MAX : width - MIN_OF(width, margin->used);
}

static void set_style(struct margin *margin, enum style style)
{
    const struct terminal *terminal = &margin->to->terminal;
    if (style == margin->style)
        return;
    if (margin->style != STYLE_PLAIN)
        buffer_append_text(&margin->line, terminal_style(terminal, STYLE_PLAIN));
    if (style != STYLE_PLAIN)
        buffer_append_text(&margin->line, terminal_style(terminal, style));
    margin->style = style;
}

void margin_put(struct margin *margin, enum style style, const char *text, size_t width)
{
    size_t room = margin_room(margin), limit = width ? MIN_OF(width, room) : room;
    if (!room)
        return;
    set_style(margin, style);
    size_t used =
        terminal_append_fitted(&margin->line, text, limit == SIZE_MAX ? 0 : limit, CUT_END);
    for (; width && used < limit; used++)
        buffer_put_u8(&margin->line, ' ');
    margin->used += used;
}

void margin_printf(struct margin *margin, enum style style, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    margin_put(margin, style, text, 0);
}

void margin_end_line(struct margin *margin)
{
    struct buffer *line = &margin->line;
    while (line->size && line->data[line->size - 1] == ' ')
        line->size--;
    set_style(margin, STYLE_PLAIN);
    buffer_put_u8(line, '\n');
    fwrite(line->data, 1, line->size, margin->to->out);
    line->size = margin->used = 0;
}

/* With several events a self column is headed by its event's name. */
static const char *self_heading(const struct margin *margin, size_t event)
{
    return margin->table->event_count > 1 ? margin->to->selection->profile->events.items[event].name
                                          : "Self%";
}

static int self_width(const struct margin *margin, size_t event)
{
    size_t width = terminal_text_width(self_heading(margin, event));
    return MAX_OF(PERCENT_WIDTH, MIN_OF(width, EVENT_NAME_MAX));
}

void margin_put_headings(struct margin *margin)
{
    for (size_t event = 0; event < margin->table->event_count; event++) {
        margin_printf(margin, STYLE_HEADING, "%*.*s ", self_width(margin, event), EVENT_NAME_MAX,
                      self_heading(margin, event));
        if (margin->totals)
            margin_printf(margin, STYLE_HEADING, "%*s ", PERCENT_WIDTH, "Total%");
    }
    const struct selection *selection = margin->to->selection;
    for (size_t i = 0; i < selection->metric_count; i++)
        margin_printf(margin, STYLE_HEADING, "%*.*s ", METRIC_WIDTH, METRIC_WIDTH,
                      selection->metrics[i].name);
    if (margin->samples)
        margin_printf(margin, STYLE_HEADING, "%*s ", SAMPLES_WIDTH, "Samples");
}

static void put_percent(struct margin *margin, size_t event, struct tally tally, int width)
{
    double percent = selection_percent(margin->to->selection, event, tally.weight);
    if (tally.samples)
        margin_printf(margin, terminal_heat(percent), "%*.2f ", width, percent);
    else
        margin_put(margin, STYLE_PLAIN, "", width + 1);
}

static void put_tallies(struct margin *margin, const struct tally *self, const struct tally *total)
{
    for (size_t event = 0; event < margin->table->event_count; event++) {
        put_percent(margin, event, self[event], self_width(margin, event));
        if (margin->totals)
            put_percent(margin, event, total[event], PERCENT_WIDTH);
    }
    for (size_t i = 0; i < margin->to->selection->metric_count; i++) {
        AUTO_BUFFER struct buffer text = {0};
        metric_append(&text, metric_value(&margin->to->selection->metrics[i], self));
        margin_printf(margin, STYLE_PLAIN, "%*s ", METRIC_WIDTH, buffer_text(&text));
    }
    uint64_t samples = self[margin->to->selection->sort_event].samples;
    if (margin->samples && samples)
        margin_printf(margin, STYLE_PLAIN, "%*" PRIu64 " ", SAMPLES_WIDTH, samples);
    else if (margin->samples)
        margin_put(margin, STYLE_PLAIN, "", SAMPLES_WIDTH + 1);
}

void margin_put_counts(struct margin *margin, size_t row)
{
    render_mark_row(margin->to, row);
    put_tallies(margin, table_self(margin->table, row), table_total(margin->table, row));
}

void margin_put_blank(struct margin *margin)
{
    static const struct tally none[PROFILE_EVENTS_MAX];
    put_tallies(margin, none, none);
}

void margin_print_title(struct margin *margin, size_t first, size_t end, const char *remark)
{
    const struct selection *selection = margin->to->selection;
    const struct profile_function *function =
        &selection->profile->functions.items[margin->table->keys.items[first]];
    uint64_t weight = 0;
    for (size_t row = first; row < end; row++)
        weight += table_self(margin->table, row)[selection->sort_event].weight;
    AUTO_FREE char *facts = must_format("  (%s, %.2f%% self%s%s)",
                                        selection->profile->modules.items[function->module].name,
                                        selection_percent(selection, selection->sort_event, weight),
                                        remark ? ", " : "", remark ? remark : "");
    if (first)
        margin_end_line(margin);
    /* A long name gives way to the facts after it. */
    size_t room = margin_room(margin), needed = terminal_text_width(facts);
    size_t name_room = room - MIN_OF(needed, room / 2);
    margin_put(margin, STYLE_HEADING, function->label,
               terminal_text_width(function->label) > name_room ? name_room : 0);
    margin_put(margin, STYLE_PLAIN, facts, 0);
    margin_end_line(margin);
}

bool margin_has_samples(const struct table *table, size_t row)
{
    for (size_t event = 0; event < table->event_count; event++)
        if (table_total(table, row)[event].samples)
            return true;
    return false;
}

enum style margin_heat(const struct margin *margin, size_t row)
{
    const struct selection *selection = margin->to->selection;
    uint64_t weight = table_self(margin->table, row)[selection->sort_event].weight;
    return terminal_heat(selection_percent(selection, selection->sort_event, weight));
}
