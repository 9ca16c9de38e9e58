#include "postproc/render/json.h"

#include <math.h>

#include "common/base/text.h"
#include "postproc/render/numbers.h"
#include "postproc/render/render.h"

/* Those that a terminal acts on, that reorder text, or that end a line in JavaScript. */
static bool needs_escape(uint32_t code)
{
    return code < 0xa0 || code == 0x61c || (code >= 0x200e && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Templates put < in many names, so it is escaped only where it could start a tag that matters. */
static bool is_plain(const char *at)
{
    if (*at == '<')
        return at[1] != '/' && at[1] != '!';
    return *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\';
}

void json_append_string(struct buffer *out, const char *text)
{
    if (!text) {
        buffer_append_text(out, "null");
        return;
    }
    buffer_put_u8(out, '"');
    for (;;) {
        size_t length = 0;
        while (is_plain(text + length))
            length++;
        buffer_append(out, text, length);
        text += length;
        if (!*text)
            break;
        uint32_t code = 0;
        length = text_decode_utf8(text, strnlen(text, 4), &code);
        if (!length)
            buffer_printf(out, "\\\\x%02x", (uint8_t)*text);
        else if (code == '"' || code == '\\')
            buffer_printf(out, "\\%c", *text);
        else if (needs_escape(code))
            buffer_printf(out, "\\u%04x", code);
        else
            buffer_append(out, text, length);
        text += MAX_OF(length, (size_t)1);
    }
    buffer_put_u8(out, '"');
}

void json_append_strings(struct buffer *out, const char *const *texts, size_t count)
{
    buffer_put_u8(out, '[');
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(out, i ? ", " : "");
        json_append_string(out, texts[i]);
    }
    buffer_put_u8(out, ']');
}

void json_append_integer(struct buffer *out, uint64_t value)
{
    number_append_unsigned(out, value);
}

void json_append_number(struct buffer *out, double value)
{
    if (isfinite(value))
        buffer_printf(out, "%.12g", value);
    else
        buffer_append_text(out, "null");
}

void json_append_address(struct buffer *out, uint64_t address)
{
    buffer_put_u8(out, '"');
    number_append_hex(out, address);
    buffer_put_u8(out, '"');
}

/* Starts a member of the object that `out` ends inside. */
static struct buffer *member(struct buffer *out, const char *key)
{
    buffer_append_text(out, out->data[out->size - 1] == '{' ? "\"" : ", \"");
    buffer_append_text(out, key);
    buffer_append(out, "\": ", 3);
    return out;
}

static void append_flag(struct buffer *out, bool flag)
{
    buffer_append_text(out, flag ? "true" : "false");
}

static void append_cell(struct buffer *out, const struct table *table, size_t row, size_t column)
{
    const union cell *cell = table_cell(table, row, column);
    if (!cell) {
        buffer_append_text(out, "null");
        return;
    }
    switch (table->columns.items[column].spec.type) {
    case COLUMN_TEXT:
        json_append_string(out, cell->text);
        break;
    case COLUMN_INTEGER:
        number_append_signed(out, cell->integer);
        break;
    case COLUMN_ADDRESS:
        json_append_address(out, cell->address);
        break;
    case COLUMN_NUMBER:
        json_append_number(out, cell->number);
        break;
    case COLUMN_FLAG:
        append_flag(out, cell->flag);
        break;
    case COLUMN_COUNTS:
        for (size_t i = 0; i < table->event_count; i++) {
            buffer_append_text(out, i ? ", " : "[");
            number_append_signed(out, cell->counts[i]);
        }
        buffer_put_u8(out, ']');
        break;
    }
}

static void append_tallies(struct buffer *out, const struct tally *tallies, size_t count,
                           bool weights)
{
    buffer_put_u8(out, '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            buffer_append(out, ", ", 2);
        number_append_unsigned(out, weights ? tallies[i].weight : tallies[i].samples);
    }
    buffer_put_u8(out, ']');
}

void json_append_row(struct buffer *out, const struct table *table, size_t row)
{
    const char *group = NULL;
    buffer_put_u8(out, '{');
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_spec *spec = &table->columns.items[i].spec;
        if (!spec->key)
            continue;
        if (group != spec->group && !text_equal(group, spec->group)) {
            if (group)
                buffer_put_u8(out, '}');
            group = spec->group;
            if (group)
                buffer_put_u8(member(out, group), '{');
        }
        append_cell(member(out, spec->key), table, row, i);
    }
    if (group)
        buffer_put_u8(out, '}');
    size_t events = table->event_count;
    append_tallies(member(out, "self"), table_self(table, row), events, false);
    append_tallies(member(out, "total"), table_total(table, row), events, false);
    append_tallies(member(out, "self_weight"), table_self(table, row), events, true);
    append_tallies(member(out, "total_weight"), table_total(table, row), events, true);
    buffer_put_u8(out, '}');
}

static void append_events(struct buffer *out, const struct profile *profile)
{
    buffer_put_u8(out, '[');
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = &profile->events.items[i];
        buffer_append_text(out, i ? ", {" : "{");
        json_append_string(member(out, "name"), event->name);
        json_append_integer(member(out, "samples"), event->total.samples);
        json_append_integer(member(out, "lost"), event->lost);
        json_append_integer(member(out, "throttled"), event->throttled);
        json_append_integer(member(out, "unresolved"), profile->unnamed[i].samples);
        json_append_integer(member(out, "weight"), event->total.weight);
        json_append_string(member(out, "unit"),
                           event->flags & TRC_EVENT_TIME ? "nanoseconds" : "events");
        append_flag(member(out, "precise"), event->flags & TRC_EVENT_PRECISE);
        append_flag(member(out, "multiplexed"), event->running < 1);
        json_append_number(member(out, "running"), event->running);
        buffer_put_u8(out, '}');
    }
    buffer_put_u8(out, ']');
}

static void append_facts(struct buffer *out, const struct profile *profile)
{
    json_append_integer(member(out, "runs"), profile->runs.count);
    json_append_number(member(out, "elapsed"), profile_elapsed(profile));
    json_append_integer(member(out, "lost_records"), profile->lost_records);
    buffer_append_text(member(out, "stacks"), profile->has_stacks ? "{" : "null");
    if (profile->has_stacks) {
        json_append_integer(member(out, "samples"), profile->stacks_taken);
        json_append_integer(member(out, "complete"), profile->stacks_complete);
        buffer_put_u8(out, '}');
    }
}

void render_json(const struct rendering *to, const struct table *table)
{
    const struct profile *profile = to->profile;
    AUTO_BUFFER struct buffer out = {0};
    buffer_printf(&out, "{\"schema\": %d", JSON_SCHEMA);
    json_append_string(member(&out, "view"), view_name(to->options->view));
    append_facts(&out, profile);
    buffer_append_text(&out, ",\n \"events\": ");
    append_events(&out, profile);
    buffer_append_text(&out, ",\n \"warnings\": ");
    json_append_strings(&out, profile->warnings.strings.items, profile->warnings.strings.count);
    buffer_append_text(&out, ",\n \"notes\": ");
    json_append_strings(&out, table->notes.items, table->notes.count);
    json_append_integer(member(&out, "rows_left_out"), table->rows_left_out);
    buffer_append_text(&out, ",\n \"rows\": [");
    for (size_t row = 0; row < table_row_count(table); row++) {
        buffer_append_text(&out, row ? ",\n  " : "\n  ");
        json_append_row(&out, table, row);
        fwrite(out.data, 1, out.size, to->out);
        out.size = 0;
    }
    buffer_append_text(&out, "]}\n");
    fwrite(out.data, 1, out.size, to->out);
}
