/*
 * Usage: sketch ROOT <DESCRIPTION
 *
 * Writes ROOT.trc and ROOT.syms with exactly the samples and names described, so that a test can
 * assert exact reports. Fields are parted by |, later ones may be left out, and \xNN is a byte.
 *
 *   event|NAME|PERIOD|PERCENT-RUNNING       "wait" and a name that ends in "clock" count time
 *   date|SECONDS                            since 1970, of the next run
 *   run|ID|HOST|RANK|RANKS|stacks           after the events
 *   module|PATH|KIND|PROBLEM|BUILD          PROBLEM "absent" leaves it out of the snapshot
 *   function|NAME|START|SIZE|PATH|FROM|UNTIL           in the last module
 *   line|START|SIZE|NAME|PATH|LINE|NAME|PATH|LINE...   likewise; the outermost frame first
 *   thread|PID|TID|COMMAND|NAME             of the samples that follow
 *   at|MILLISECONDS|CPU                     likewise
 *   samples|COUNT|EVENT|MODULE:ADDRESS...   innermost first; "cut" last; a bare ADDRESS is unmapped
 *   fact|KEY|VALUE                          of the run
 *   lost|KIND|COUNT                         KIND is the number of a trc_loss_kind
 */
#include <stdio.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/output_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "formats/syms/builder.h"
#include "tests/support/memory_file.h"

#define MODULES_MAX 16
#define FIELDS_MAX 64
#define START_TIME 1000000

struct sketched_module {
    struct trc_keyed_module module;
    struct trc_keyed_mapping mapping;
    struct syms_builder layer;
    bool absent;
};

struct sketch {
    struct arena arena;
    struct trc_writer *writer;
    struct trc_run run;
    struct trc_end end;
    struct trc_event events[TRC_EVENTS_MAX];
    struct sketched_module modules[MODULES_MAX];
    size_t module_count;
    struct trc_process process;
    struct trc_keyed_thread thread;
    uint32_t cpu;
    const char *fields[FIELDS_MAX]; /* those that were left out are empty */
};

static uint64_t number(const struct sketch *sketch, size_t field)
{
    return strtoull(sketch->fields[field], NULL, 0);
}

static uint64_t moment(const struct sketch *sketch, size_t field)
{
    return *sketch->fields[field] ? START_TIME + 1000 * number(sketch, field) : 0;
}

static void add_event(struct sketch *sketch)
{
    size_t index = sketch->run.event_count++;
    const char *name = sketch->fields[1];
    enum event_kind kind = text_ends_with(name, "clock") ? EVENT_KIND_CPU
                           : text_equal(name, "wait")    ? EVENT_KIND_WAIT
                                                         : EVENT_KIND_COUNT;
    sketch->events[index] = (struct trc_event){
        name, .period = number(sketch, 2), .kind = kind,
        .unit = kind == EVENT_KIND_COUNT ? EVENT_UNIT_COUNT : EVENT_UNIT_NANOSECONDS};
    sketch->end.enabled[index] = 100;
    sketch->end.running[index] = *sketch->fields[3] ? number(sketch, 3) : 100;
}

static struct error *begin_run(struct sketch *sketch)
{
    struct trc_run *run = &sketch->run;
    snprintf((char *)run->id, sizeof run->id, "%s", sketch->fields[1]);
    run->host = sketch->fields[2];
    run->command = "./app";
    run->rank = *sketch->fields[3] ? (int32_t)number(sketch, 3) : TRC_NO_RANK;
    run->rank_count = (uint32_t)number(sketch, 4);
    run->stacks = *sketch->fields[5] ? TRC_STACKS_CFI : TRC_STACKS_NONE;
    run->start_time = sketch->end.time = START_TIME;
    run->events = sketch->events;
    return trc_writer_begin_run(sketch->writer, run);
}

static void add_module(struct sketch *sketch)
{
    static const struct module_segment whole_file = {.size = 1u << 30, .flags = 5};
    struct sketched_module *added = &sketch->modules[sketch->module_count++];
    struct module_info info = {.path = sketch->fields[1], .bits = 64};
    while (info.kind < MODULE_GENERATED && strcmp(module_kind_name(info.kind), sketch->fields[2]))
        info.kind++;
    const char *build = *sketch->fields[4] ? sketch->fields[4] : info.path;
    info.identity = info.kind == MODULE_GENERATED
                        ? identity_generated(sketch->run.id, sketch->module_count)
                        : identity_make(IDENTITY_BUILD_ID, build, strlen(build));
    info.segments = &whole_file;
    info.segment_count = !module_is_addressed(info.kind);
    added->module = (struct trc_keyed_module){sketch->module_count, info};
    added->mapping = (struct trc_keyed_mapping){sketch->module_count, &added->module, 0, 1u << 30};
    added->absent = !strcmp(sketch->fields[3], "absent");
    struct syms_header *header = &added->layer.header;
    header->module = info;
    for (int problem = 1; problem <= SYMS_PROBLEM_GENERATED; problem++)
        if (!strcmp(syms_problem_name(problem), sketch->fields[3]))
            header->problem = problem;
}

static void add_function(struct sketch *sketch, struct syms_builder *layer)
{
    layer->header.source = SYMS_SOURCE_SYMTAB;
    layer->header.names_from = layer->header.module.path;
    vector_push(&layer->functions,
                (struct syms_function_row){number(sketch, 2), (uint32_t)number(sketch, 3),
                                           string_pool_add(&layer->strings, sketch->fields[1]),
                                           string_pool_add(&layer->strings, sketch->fields[4]),
                                           .when = {moment(sketch, 5), moment(sketch, 6)}});
}

static void add_line(struct sketch *sketch, struct syms_builder *layer)
{
    struct syms_line_row row = {number(sketch, 1), (uint32_t)number(sketch, 2)};
    for (size_t i = 3; i + 2 < FIELDS_MAX && *sketch->fields[i]; i += 3) {
        uint32_t path = string_pool_add(&layer->strings, sketch->fields[i + 1]);
        uint32_t name = string_pool_add(&layer->strings, sketch->fields[i]);
        vector_push(&layer->scopes,
                    (struct syms_scope_row){row.scope, name, path, row.path, row.line});
        row.scope = (uint32_t)layer->scopes.count;
        row.path = path;
        row.line = (uint32_t)number(sketch, i + 2);
    }
    layer->header.lines_from = layer->header.module.path;
    vector_push(&layer->lines, row);
}

static void set_thread(struct sketch *sketch)
{
    uint32_t pid = (uint32_t)number(sketch, 1);
    sketch->process = (struct trc_process){pid, pid, pid, 1, TRC_NO_RANK, sketch->fields[3]};
    sketch->thread = (struct trc_keyed_thread){sketch->thread.key + 1, &sketch->process,
                                               (uint32_t)number(sketch, 2), sketch->fields[4]};
}

static struct trc_frame frame_of(const struct sketch *sketch, const char *text, bool is_return)
{
    const char *colon = strrchr(text, ':');
    struct trc_frame frame = {NULL, strtoull(colon ? colon + 1 : text, NULL, 0), is_return};
    for (size_t i = 0; colon && i < sketch->module_count; i++)
        if (!strncmp(text_base_name(sketch->modules[i].module.info.path), text, colon - text))
            frame.mapping = &sketch->modules[i].mapping;
    return frame;
}

static struct error *add_samples(struct sketch *sketch)
{
    struct trc_frame frames[FIELDS_MAX];
    struct trc_sample sample = {sketch->end.time, &sketch->thread, sketch->cpu,
                                (uint32_t)number(sketch, 2), .frames = frames};
    sample.weight = sketch->events[sample.event].period;
    for (size_t i = 3; i < FIELDS_MAX && *sketch->fields[i]; i++) {
        sample.cut = !strcmp(sketch->fields[i], "cut");
        if (!sample.cut)
            frames[sample.frame_count++] = frame_of(sketch, sketch->fields[i], i > 3);
    }
    for (uint64_t i = 0; i < number(sketch, 1); i++)
        TRY(trc_writer_add_sample(sketch->writer, &sample));
    return NULL;
}

static struct error *obey(struct sketch *sketch)
{
    const char *verb = sketch->fields[0];
    struct syms_builder *layer =
        &sketch->modules[sketch->module_count ? sketch->module_count - 1 : 0].layer;
    if (!strcmp(verb, "run"))
        return begin_run(sketch);
    if (!strcmp(verb, "samples"))
        return add_samples(sketch);
    if (!strcmp(verb, "event")) {
        add_event(sketch);
    } else if (!strcmp(verb, "module") && sketch->module_count < MODULES_MAX) {
        add_module(sketch);
    } else if (!strcmp(verb, "function")) {
        add_function(sketch, layer);
    } else if (!strcmp(verb, "line")) {
        add_line(sketch, layer);
    } else if (!strcmp(verb, "thread")) {
        set_thread(sketch);
    } else if (!strcmp(verb, "at")) {
        sketch->end.time = moment(sketch, 1);
        sketch->cpu = (uint32_t)number(sketch, 2);
    } else if (!strcmp(verb, "date")) {
        sketch->run.start_unix_time = number(sketch, 1) * 1000000;
    } else if (!strcmp(verb, "fact")) {
        return trc_writer_add_fact(sketch->writer, &(struct trc_fact){.key = sketch->fields[1],
                                                                      .value = sketch->fields[2]});
    } else if (!strcmp(verb, "lost")) {
        trc_writer_add_loss(sketch->writer, &(struct trc_loss){sketch->end.time, number(sketch, 1),
                                                               0, number(sketch, 2)});
    } else {
        return error_new("cannot do '%s'", verb);
    }
    return NULL;
}

static void split(struct sketch *sketch, struct bytes line)
{
    size_t at = 0;
    for (size_t field = 0; field < FIELDS_MAX; field++, at++) {
        AUTO_BUFFER struct buffer text = {0};
        for (; at < line.size && line.data[at] != '|'; at++) {
            uint64_t byte = line.data[at];
            if (byte == '\\' && at + 3 < line.size && line.data[at + 1] == 'x' &&
                text_parse_hex((struct bytes){line.data + at + 2, 2}, &byte))
                at += 3;
            buffer_put_u8(&text, (uint8_t)byte);
        }
        sketch->fields[field] = arena_string(&sketch->arena, buffer_text(&text));
    }
}

static struct error *save(const char *root, const char *ending, const struct buffer *contents)
{
    AUTO_FREE char *path = must_format("%s%s", root, ending);
    AUTO_OUTPUT struct output_file file = {0};
    TRY(output_open(path, &file));
    TRY(output_write(&file, contents->data, contents->size));
    return output_publish(&file, OUTPUT_REPLACE);
}

static struct error *draw(struct sketch *sketch, const char *root)
{
    AUTO_BUFFER struct buffer description = {0};
    AUTO_BUFFER struct buffer trace = {0};
    AUTO_BUFFER struct buffer snapshot = {0};
    AUTO(trc_writer)
    struct trc_writer *writer = trc_writer_new(sink_into(&trace), (struct trc_writer_limits){0});
    sketch->writer = writer;
    TRY(input_read_all(STDIN_FILENO, SIZE_MAX, &description));
    struct text_lines lines = text_lines_over(buffer_bytes(&description));
    for (struct bytes line; text_next_line(&lines, &line);) {
        split(sketch, line);
        TRY(obey(sketch));
    }
    TRY(trc_writer_end_run(writer, &sketch->end));
    syms_encode_start(&snapshot);
    for (size_t i = 0; i < sketch->module_count; i++)
        if (!sketch->modules[i].absent)
            syms_encode_layer(&sketch->modules[i].layer, &snapshot);
    syms_encode_end(&snapshot);
    TRY(save(root, ".trc", &trace));
    return save(root, ".syms", &snapshot);
}

int main(int argc, char **argv)
{
    AUTO_FREE struct sketch *sketch = must_calloc(1, sizeof *sketch);
    struct error *error = argc == 2 ? draw(sketch, argv[1]) : error_new("usage: sketch ROOT");
    for (size_t i = 0; i < sketch->module_count; i++)
        syms_builder_free(&sketch->modules[i].layer);
    arena_free(&sketch->arena);
    if (!error)
        return EXIT_SUCCESS;
    report_error(error);
    return EXIT_FAILURE;
}
