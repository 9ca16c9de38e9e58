/* --format json: what was recorded, and then a line for each row. */
#include "common/base/text.h"
#include "postproc/render/json.h"
#include "postproc/render/render.h"
#include "postproc/render/units.h"
#include "postproc/select/cuts.h"

static void put_cell(struct json *json, const struct column_spec *spec, const union cell *cell,
                     size_t event_count)
{
    if (!cell) {
        json_literal(json, spec->key, "null");
    } else if (spec->type == COLUMN_TEXT) {
        json_text(json, spec->key, cell->text);
    } else if (spec->flags & COLUMN_PAIRS) {
        json_pairs(json, spec->key, cell->texts);
    } else if (spec->type == COLUMN_TEXTS) {
        json_texts(json, spec->key, cell->texts);
    } else if (spec->type == COLUMN_INTEGER) {
        json_integer(json, spec->key, cell->integer);
    } else if (spec->type == COLUMN_ADDRESS) {
        json_address(json, spec->key, cell->address);
    } else if (spec->type == COLUMN_NUMBER) {
        json_number(json, spec->key, cell->number);
    } else if (spec->type == COLUMN_FLAG) {
        json_flag(json, spec->key, cell->flag);
    } else {
        json_array(json, spec->key);
        for (size_t i = 0; i < event_count; i++)
            json_integer(json, NULL, cell->counts[i]);
        json_end(json);
    }
}

static void put_tallies(struct json *json, const char *key, const struct tally *tallies,
                        size_t count, bool weights)
{
    json_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_unsigned(json, NULL, weights ? tallies[i].weight : tallies[i].samples);
    json_end(json);
}

static void put_row(struct json *json, const struct table *table, size_t row)
{
    const char *group = NULL;
    size_t events = table->event_count;
    json_object(json, NULL);
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column_spec *spec = &table->columns.items[i].spec;
        if (!spec->key)
            continue;
        if (group != spec->group && !text_equal(group, spec->group)) {
            if (group)
                json_end(json);
            group = spec->group;
            if (group)
                json_object(json, group);
        }
        put_cell(json, spec, table_cell(table, row, i), events);
    }
    if (group)
        json_end(json);
    put_tallies(json, "self", table_self(table, row), events, false);
    put_tallies(json, "total", table_total(table, row), events, false);
    put_tallies(json, "self_weight", table_self(table, row), events, true);
    put_tallies(json, "total_weight", table_total(table, row), events, true);
    json_end(json);
}

static void put_events(struct json *json, const struct selection *selection)
{
    json_array(json, "events");
    for (size_t i = 0; i < selection->profile->events.count; i++) {
        const struct profile_event *event = &selection->profile->events.items[i];
        json_object(json, NULL);
        json_text(json, "name", event->name);
        json_unsigned(json, "samples", selection->events[i].total.samples);
        json_unsigned(json, "lost", selection->events[i].lost);
        json_unsigned(json, "throttled", selection->events[i].throttled);
        json_unsigned(json, "unresolved", selection->events[i].unnamed.samples);
        json_unsigned(json, "weight", selection->events[i].total.weight);
        json_text(json, "kind", event_kind_name(event->kind));
        json_text(json, "unit", unit_of(event)->name);
        json_flag(json, "precise", event->flags & TRC_EVENT_PRECISE);
        json_flag(json, "multiplexed", event->running < 1);
        json_number(json, "running", event->running);
        json_end(json);
    }
    json_end(json);
}

static void put_facts(struct json *json, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    json_unsigned(json, "runs", profile->runs.count);
    json_number(json, "elapsed", profile_elapsed(profile));
    json_object(json, "cpu_seconds");
    json_number(json, "used", selection->cpu.used);
    json_number(json, "sampled", selection->cpu.sampled);
    json_end(json);
    json_unsigned(json, "lost_records", selection->lost_records);
    if (!profile->has_stacks) {
        json_literal(json, "stacks", "null");
        return;
    }
    json_object(json, "stacks");
    json_unsigned(json, "samples", selection->stacks_taken);
    json_unsigned(json, "complete", selection->stacks_complete);
    struct cut_summary cuts = cuts_summarise(selection);
    if (cuts.main) {
        json_object(json, "cut");
        for (enum trc_cut cut = TRC_CUT_UNKNOWN; cut < TRC_CUTS; cut++)
            if (cuts.samples[cut])
                json_unsigned(json, trc_cut_name(cut), cuts.samples[cut]);
        json_end(json);
        json_text(json, "why", cuts.why);
        json_text(json, "fix", cuts.fix);
    }
    json_end(json);
}

void render_json(const struct rendering *to, const struct table *table)
{
    AUTO_BUFFER struct buffer out = {0};
    struct json json = {&out, JSON_SPACED};
    json_object(&json, NULL);
    json_integer(&json, "schema", JSON_SCHEMA);
    json_text(&json, "view", to->view);
    put_facts(&json, to->selection);
    json.gap = "\n ";
    put_events(&json, to->selection);
    json.gap = "\n ";
    json_texts(&json, "warnings", &to->selection->warnings->texts.strings);
    json.gap = "\n ";
    json_texts(&json, "notes", &table->notes);
    json_unsigned(&json, "rows_left_out", table->rows_left_out);
    json.gap = "\n ";
    json_array(&json, "rows");
    do {
        for (size_t row = 0; row < table_row_count(table); row++) {
            json.gap = "\n  ";
            put_row(&json, table, row);
            fwrite(out.data, 1, out.size, to->out);
            out.size = 0;
        }
    } while (!ferror(to->out) && table_next_rows(table));
    json_end(&json);
    json_end(&json);
    fprintf(to->out, "%s\n", buffer_text(&out));
}
