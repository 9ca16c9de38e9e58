/* pprof's profile.proto. The enums give its field numbers. */
#include "common/base/text.h"
#include "postproc/export/deflate.h"
#include "postproc/export/export.h"
#include "postproc/export/stacks.h"
#include "postproc/profile/facts.h"
#include "postproc/render/units.h"
#include "postproc/select/heap.h"
#include "postproc/select/selection.h"

enum {
    TOP_SAMPLE_TYPE = 1,
    TOP_SAMPLE,
    TOP_MAPPING,
    TOP_LOCATION,
    TOP_FUNCTION,
    TOP_STRING,
    TOP_TIME_NANOS = 9,
    TOP_DURATION_NANOS,
    TOP_PERIOD_TYPE,
    TOP_PERIOD,
    TOP_COMMENT,
    TOP_DEFAULT_SAMPLE_TYPE,
};
enum {
    TYPE_NAME = 1,
    TYPE_UNIT,
};
enum {
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES,
    SAMPLE_LABEL,
};
enum {
    LABEL_KEY = 1,
    LABEL_TEXT,
};
enum {
    MAPPING_ID = 1,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_INLINE_FRAMES = 10, /* the last of four such flags */
};
enum {
    LOCATION_ID = 1,
    LOCATION_MAPPING,
    LOCATION_ADDRESS,
    LOCATION_LINE,
};
enum {
    LINE_FUNCTION = 1,
    LINE_NUMBER,
};
enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME,
    FUNCTION_SYSTEM_NAME,
    FUNCTION_FILE,
};
enum {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2,
};

/* Each labelled sample repeats its stack, which pprof could not hold for a large job. */
#define LABELLED_TALLIES_MAX 2000000
#define FLUSH_SIZE (1u << 16)

/* The fields of the outermost message may come in any order, so each is written when first used. */
struct writer {
    const struct selection *selection;
    FILE *out;
    struct deflater *gzip;
    struct buffer packed, pending, message, part, printable;
    struct string_pool strings;
    struct map functions;
    uint32_t *location_ids; /* by location, then one for the cut */
    uint32_t *mapping_ids;  /* by module */
    uint32_t location_count, mapping_count;
};

static void writer_free(struct writer *writer)
{
    buffer_free(&writer->packed);
    buffer_free(&writer->pending);
    buffer_free(&writer->message);
    buffer_free(&writer->part);
    buffer_free(&writer->printable);
    string_pool_free(&writer->strings);
    map_free(&writer->functions);
    free(writer->location_ids);
    free(writer->mapping_ids);
}

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
    buffer_put_uvar(out, field << 3 | WIRE_NUMBER);
    buffer_put_uvar(out, value);
}

/* Leaves `contents` empty. */
static void put_nested(struct buffer *out, unsigned field, struct buffer *contents)
{
    buffer_put_uvar(out, field << 3 | WIRE_BYTES);
    buffer_put_blob(out, contents->data, contents->size);
    contents->size = 0;
}

static void flush(struct writer *writer, bool last)
{
    deflater_add(writer->gzip, buffer_bytes(&writer->pending));
    if (last)
        deflater_finish(TAKE(writer->gzip));
    if (writer->packed.size)
        fwrite(writer->packed.data, 1, writer->packed.size, writer->out);
    writer->pending.size = writer->packed.size = 0;
}

/* Protocol buffers allow only UTF-8, and pprof prints names on a terminal as they are. */
static uint32_t string_id(struct writer *writer, const char *text)
{
    size_t known = writer->strings.strings.count;
    writer->printable.size = 0;
    text_append_printable(&writer->printable, text ? text : "");
    uint32_t id = string_pool_add(&writer->strings, buffer_text(&writer->printable));
    if (id > known)
        put_nested(&writer->pending, TOP_STRING, &writer->printable);
    return id;
}

/* A pprof function has one file, so lines from another file get a copy of it. */
static uint32_t function_id(struct writer *writer, const char *name, const char *mangled,
                            const char *path)
{
    uint32_t next = writer->functions.count + 1;
    uint32_t id = map_intern(&writer->functions, (uintptr_t)name, (uintptr_t)path, next);
    if (id != next)
        return id;
    AUTO_BUFFER struct buffer message = {0};
    put_number(&message, FUNCTION_ID, id);
    put_number(&message, FUNCTION_NAME, string_id(writer, name));
    /* pprof would cut parentheses out of a name that equals its system name. */
    if (!text_equal(name, mangled))
        put_number(&message, FUNCTION_SYSTEM_NAME, string_id(writer, mangled));
    put_number(&message, FUNCTION_FILE, string_id(writer, path));
    put_nested(&writer->pending, TOP_FUNCTION, &message);
    return id;
}

static uint32_t mapping_id(struct writer *writer, uint32_t module_index)
{
    uint32_t code = writer->selection->profile->modules.items[module_index].code;
    if (writer->mapping_ids[code])
        return writer->mapping_ids[code];
    const struct profile_module *module = &writer->selection->profile->modules.items[code];
    const struct identity *identity = &module->info.identity;
    AUTO_BUFFER struct buffer build_id = {0}, message = {0};
    if (identity->tag == IDENTITY_BUILD_ID || identity->tag == IDENTITY_KERNEL)
        for (size_t i = 0; i < identity->size; i++)
            buffer_printf(&build_id, "%02x", identity->bytes[i]);

    put_number(&message, MAPPING_ID, writer->mapping_ids[code] = ++writer->mapping_count);
    put_number(&message, MAPPING_LIMIT, UINT64_MAX);
    put_number(&message, MAPPING_FILE, string_id(writer, module->info.path));
    put_number(&message, MAPPING_BUILD_ID, string_id(writer, buffer_text(&build_id)));
    /* These keep pprof from naming the code again, from whatever file has that path here. */
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        put_number(&message, field, true);
    put_nested(&writer->pending, TOP_MAPPING, &message);
    return writer->mapping_count;
}

static void put_line(struct buffer *location, uint32_t function, uint32_t number)
{
    AUTO_BUFFER struct buffer line = {0};
    put_number(&line, LINE_FUNCTION, function);
    put_number(&line, LINE_NUMBER, number);
    put_nested(location, LOCATION_LINE, &line);
}

static uint32_t location_id(struct writer *writer, uint32_t stack)
{
    const struct profile *profile = writer->selection->profile;
    bool cut = stack == PROFILE_STACK_CUT;
    size_t index = cut ? profile->locations.count : profile->stacks.items[stack].location;
    if (writer->location_ids[index])
        return writer->location_ids[index];

    AUTO_BUFFER struct buffer message = {0};
    put_number(&message, LOCATION_ID, writer->location_ids[index] = ++writer->location_count);
    if (cut) {
        put_line(&message, function_id(writer, STACKS_CUT_LABEL, NULL, NULL), 0);
    } else {
        const struct profile_location *location = stacks_location(profile, stack);
        put_number(&message, LOCATION_MAPPING, mapping_id(writer, location->module));
        put_number(&message, LOCATION_ADDRESS, profile_code_address(location));
        for (size_t i = 0; i < location->frame_count; i++) {
            const struct profile_frame *frame = &profile_frames(profile, location)[i];
            const struct profile_function *function = &profile->functions.items[frame->function];
            const char *path = frame->path ? frame->path : function->path;
            put_line(&message, function_id(writer, function->label, function->mangled, path),
                     frame->line);
        }
    }
    put_nested(&writer->pending, TOP_LOCATION, &message);
    return writer->location_count;
}

/* `tallies` has one for each event. */
static void write_sample(struct writer *writer, uint32_t stack, const struct tally *tallies,
                         struct bytes labels)
{
    for (; stack != PROFILE_STACK_ROOT; stack = profile_parent(writer->selection->profile, stack))
        buffer_put_uvar(&writer->part, location_id(writer, stack));
    put_nested(&writer->message, SAMPLE_LOCATIONS, &writer->part);
    for (size_t event = 0; event < writer->selection->profile->events.count; event++) {
        buffer_put_uvar(&writer->part, tallies[event].samples);
        buffer_put_uvar(&writer->part, tallies[event].weight);
    }
    put_nested(&writer->message, SAMPLE_VALUES, &writer->part);
    buffer_append(&writer->message, labels.data, labels.size);
    put_nested(&writer->pending, TOP_SAMPLE, &writer->message);
    if (writer->pending.size >= FLUSH_SIZE)
        flush(writer, false);
}

static void put_label(struct writer *writer, struct buffer *out, const char *key, const char *text)
{
    if (!text || !*text)
        return;
    put_number(&writer->part, LABEL_KEY, string_id(writer, key));
    put_number(&writer->part, LABEL_TEXT, string_id(writer, text));
    put_nested(out, SAMPLE_LABEL, &writer->part);
}

/* As text, because pprof drops a numeric label of 0, such as the first rank's. */
static void put_number_label(struct writer *writer, struct buffer *out, const char *key,
                             uint32_t number)
{
    AUTO_FREE char *text = must_format("%u", number);
    put_label(writer, out, key, text);
}

static void write_labelled_samples(struct writer *writer)
{
    const struct selection *selection = writer->selection;
    vector_each (group, &selection->groups) {
        const struct profile_thread *thread =
            &selection->profile->threads.items[group->owner.thread];
        const struct profile_process *process =
            &selection->profile->processes.items[thread->process];
        AUTO_BUFFER struct buffer labels = {0};
        put_label(writer, &labels, "process", process->facts.command);
        put_label(writer, &labels, "thread", thread->name);
        put_number_label(writer, &labels, "pid", process->facts.pid);
        put_number_label(writer, &labels, "tid", thread->tid);
        uint32_t rank = selection->process_ranks[thread->process];
        if (rank < selection->numbered_ranks)
            put_number_label(writer, &labels, "rank", selection->ranks.items[rank].number);
        struct trc_labels own = selection->profile->label_sets.items[group->owner.labels];
        for (size_t i = 0; i < own.count; i++)
            put_label(writer, &labels, own.items[i].key, own.items[i].value);

        struct tally tallies[PROFILE_EVENTS_MAX] = {0};
        struct tallies each = selection_tallies(selection, group);
        uint64_t size = 0;
        facts_number(trc_label_of(own, TRC_LABEL_BYTES), &size);
        while (tallies_next(&each)) {
            tallies[group->owner.event] = each.tally;
            if (size)
                tallies[group->owner.event].samples = (each.tally.weight + size / 2) / size;
            write_sample(writer, each.stack, tallies, buffer_bytes(&labels));
        }
    }
}

static void write_merged_samples(struct writer *writer)
{
    const struct call_tree *tree = &writer->selection->tree;
    AUTO_FREE uint32_t *node_of =
        must_calloc(writer->selection->profile->stacks.count, sizeof *node_of);
    for (uint32_t node = 0; node < tree->nodes.count; node++)
        node_of[tree->nodes.items[node].stack] = node;
    for (size_t stack = 0; stack < writer->selection->profile->stacks.count; stack++) {
        struct tally tallies[PROFILE_EVENTS_MAX] = {0};
        bool sampled = false;
        for (size_t event = 0; event < tree->events; event++) {
            tallies[event] = call_tree_self(tree, node_of[stack], event);
            sampled |= tallies[event].samples > 0;
        }
        if (sampled)
            write_sample(writer, stack, tallies, (struct bytes){0});
    }
}

static void write_type(struct writer *writer, unsigned field, const char *name, const char *unit)
{
    put_number(&writer->message, TYPE_NAME, string_id(writer, name));
    put_number(&writer->message, TYPE_UNIT, string_id(writer, unit));
    put_nested(&writer->pending, field, &writer->message);
}

static void write_events(struct writer *writer)
{
    const struct selection *selection = writer->selection;
    const struct profile *profile = selection->profile;
    vector_each (event, &profile->events) {
        const char *unit = unit_of(event)->pprof_name;
        const char *stem = !strcmp(event->name, TRC_HEAP_LIVE)        ? "inuse"
                           : !strcmp(event->name, TRC_HEAP_ALLOCATED) ? "alloc"
                                                                      : event->name;
        bool is_heap = event->kind == EVENT_KIND_HEAP;
        AUTO_FREE char *samples =
            must_format(is_heap ? "%s_objects" : "%s-samples", is_heap ? stem : event->name);
        AUTO_FREE char *name = is_heap ? must_format("%s_space", stem) : must_strdup(event->name);
        write_type(writer, TOP_SAMPLE_TYPE, profile->events.count > 1 ? samples : "samples",
                   "count");
        write_type(writer, TOP_SAMPLE_TYPE, name, unit);
        if (event != &profile->events.items[selection->sort_event])
            continue;
        write_type(writer, TOP_PERIOD_TYPE, name, unit);
        struct tally total = selection->events[selection->sort_event].total;
        put_number(&writer->pending, TOP_PERIOD, total.weight / MAX_OF(total.samples, 1));
        put_number(&writer->pending, TOP_DEFAULT_SAMPLE_TYPE, string_id(writer, name));
    }
}

static void write_facts(struct writer *writer)
{
    const struct selection *selection = writer->selection;
    const struct profile *profile = selection->profile;
    /* pprof takes the first mapping for the program. */
    for (size_t i = 0; i < profile->modules.count && !writer->mapping_count; i++)
        if (profile->modules.items[i].info.kind == MODULE_USER)
            mapping_id(writer, i);
    if (profile->runs.count)
        put_number(&writer->pending, TOP_TIME_NANOS,
                   profile->runs.items[0].facts.start_unix_time * 1000);
    put_number(&writer->pending, TOP_DURATION_NANOS, stacks_elapsed(profile) * 1000);
    vector_each (warning, &selection->warnings->texts.strings)
        put_number(&writer->pending, TOP_COMMENT, string_id(writer, *warning));
}

struct error *export_pprof(const struct selection *selection, const struct view_settings *settings,
                           FILE *out)
{
    const struct profile *profile = selection->profile;
    (void)settings;
    bool labelled = stacks_count_tallies(selection) <= LABELLED_TALLIES_MAX;
    if (!labelled)
        warnings_add(selection->warnings,
                     "the profile is too large for labels of threads and ranks, so their "
                     "samples are added up; --rank or -P selects fewer");
    selection_collect_warnings(selection);

    CLEANUP(writer_free)
    struct writer writer = {
        .selection = selection,
        .out = out,
        .location_ids = must_calloc(profile->locations.count + 1, sizeof(uint32_t)),
        .mapping_ids = must_calloc(profile->modules.count, sizeof(uint32_t)),
    };
    writer.gzip = deflater_new(DEFLATE_GZIP, 2, &writer.packed);
    put_nested(&writer.pending, TOP_STRING, &writer.part); /* string 0 is empty */
    write_events(&writer);
    write_facts(&writer);
    if (labelled || profile_event_of_kind(selection->profile, EVENT_KIND_HEAP) != PROFILE_NONE)
        write_labelled_samples(&writer);
    else
        write_merged_samples(&writer);
    flush(&writer, true);
    return NULL;
}
