/*
 * The Firefox Profiler's processed format. The profiler upgrades older versions as it loads them.
 * It knows nothing of events, so each event of each thread is a track of its own.
 */
#include <inttypes.h>

#include "postproc/export/export.h"
#include "postproc/export/firefox_tables.h"
#include "postproc/export/stacks.h"
#include "postproc/render/units.h"
#include "postproc/select/selection.h"

#define PROCESSED_VERSION 58
#define GECKO_VERSION 31

struct writer {
    const struct selection *selection;
    struct firefox_shared shared;
    struct buffer text;
    struct json json; /* into `text` */
    struct map pids;  /* the first process with each pid */
    bool weighs[PROFILE_EVENTS_MAX];
    uint64_t interval; /* microseconds */
};

static void writer_free(struct writer *writer)
{
    firefox_shared_free(&writer->shared);
    buffer_free(&writer->text);
    map_free(&writer->pids);
}

static void append_milliseconds(struct json *out, const char *key, uint64_t microseconds)
{
    buffer_printf(json_value(out, key), "%" PRIu64 ".%03u", microseconds / 1000,
                  (unsigned)(microseconds % 1000));
}

static int compare_samples(const void *left, const void *right)
{
    const struct profile_sample *a = left, *b = right;
    uint64_t track_a = map_pair(a->owner.thread, a->owner.event),
             track_b = map_pair(b->owner.thread, b->owner.event);
    if (track_a != track_b)
        return COMPARE(track_a, track_b);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->stack, b->stack);
}

/* Times are from the start of the run. */
static void list_timed_samples(const struct selection *selection, sample_vector *samples)
{
    vector_each (sample, &selection->profile->samples) {
        if (!selection_has_sample(selection, sample))
            continue;
        vector_push(samples, *sample);
        vector_last(samples)->time = stacks_sample_time(selection->profile, sample);
    }
}

/* The format cannot do without times, so the tallies are laid end to end. */
static void list_tallies(const struct selection *selection, uint64_t interval,
                         sample_vector *samples)
{
    vector_each (group, &selection->groups) {
        struct tallies each = selection_tallies(selection, group);
        for (uint64_t time = 0; tallies_next(&each); time += each.tally.samples * interval)
            vector_push(samples,
                        (struct profile_sample){time, each.tally, group->owner, each.stack});
    }
}

static void append_samples(struct writer *writer, struct firefox_tables *tables,
                           const struct profile_sample *samples, size_t count)
{
    struct json *out = &writer->json;
    bool weighs = writer->weighs[samples->owner.event];
    bool in_time =
        weighs && unit_of(&writer->selection->profile->events.items[samples->owner.event])->is_time;
    json_object(out, "samples");
    json_unsigned(out, "length", count);
    json_text(out, "weightType", in_time ? "tracing-ms" : "samples");
    json_array(out, "stack");
    for (size_t i = 0; i < count; i++)
        json_unsigned(out, NULL, firefox_tables_add_stack(tables, samples[i].stack));
    json_end(out);
    json_array(out, "time");
    for (size_t i = 0; i < count; i++)
        append_milliseconds(out, NULL, samples[i].time);
    json_end(out);
    json_array(out, "weight");
    for (size_t i = 0; i < count; i++) {
        if (in_time)
            json_number(out, NULL, (double)samples[i].tally.weight / 1e6);
        else
            json_unsigned(out, NULL, weighs ? samples[i].tally.weight : samples[i].tally.samples);
    }
    json_end(out);
    json_end(out);
}

/* The profiler tells processes and tracks apart by pid and tid alone, so repeats get a suffix. */
static void append_track_identity(struct writer *writer, uint32_t thread_index, uint32_t event)
{
    const struct selection *selection = writer->selection;
    const struct profile *profile = selection->profile;
    const struct profile_thread *thread = &profile->threads.items[thread_index];
    const struct profile_process *process = &profile->processes.items[thread->process];
    struct json *out = &writer->json;
    AUTO_BUFFER struct buffer name = {0}, command = {0}, suffix = {0};
    buffer_append_text(&name, thread->name ? thread->name : "");
    if (profile->events.count > 1)
        buffer_printf(&name, " (%s)", profile->events.items[event].name);
    buffer_append_text(&command, process->facts.command ? process->facts.command : "");
    if (selection->process_ranks[thread->process] < selection->numbered_ranks)
        buffer_printf(&command, " (rank %d)",
                      selection->ranks.items[selection->process_ranks[thread->process]].number);
    if (map_intern(&writer->pids, process->facts.pid, 0, thread->process) != thread->process)
        buffer_printf(&suffix, ".%u", thread->process);

    json_text(out, "name", buffer_text(&name));
    json_text(out, "processName", buffer_text(&command));
    buffer_printf(json_value(out, "pid"), "\"%u%s\"", process->facts.pid, buffer_text(&suffix));
    if (event)
        buffer_printf(&suffix, ":%u", event);
    buffer_printf(json_value(out, "tid"), "\"%u%s\"", thread->tid, buffer_text(&suffix));
    /* A main thread's track shows only the process's name, which would hide the event. */
    bool is_main = thread->tid == process->facts.pid && profile->events.count == 1;
    json_flag(out, "isMainThread", is_main);
}

static void append_track(struct writer *writer, const struct profile_sample *samples, size_t count)
{
    struct json *out = &writer->json;
    AUTO(firefox_tables)
    struct firefox_tables *tables = firefox_tables_new(writer->selection->profile, &writer->shared);
    json_object(out, NULL);
    append_track_identity(writer, samples->owner.thread, samples->owner.event);
    json_literal(out, NULL,
                 "\"processType\":\"default\",\"processStartupTime\":0,"
                 "\"processShutdownTime\":null,\"registerTime\":0,"
                 "\"unregisterTime\":null,\"pausedRanges\":[],"
                 "\"markers\":{\"data\":[],\"name\":[],\"startTime\":[],\"endTime\":[],"
                 "\"phase\":[],\"category\":[],\"length\":0}");
    append_samples(writer, tables, samples, count);
    firefox_tables_append(tables, out);
    json_end(out);
}

static void append_meta(struct writer *writer)
{
    const struct selection *selection = writer->selection;
    const struct trc_run *run = &selection->profile->runs.items[0].facts;
    struct json *out = &writer->json;
    json_object(out, "meta");
    json_integer(out, "version", GECKO_VERSION);
    json_integer(out, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_text(out, "product", run->command);
    json_text(out, "importedFrom", "tprof");
    json_text(out, "abi", run->architecture);
    json_text(out, "oscpu", run->kernel);
    append_milliseconds(out, "interval", writer->interval);
    append_milliseconds(out, "startTime", run->start_unix_time);
    json_unsigned(out, "logicalCPUs", run->cpu_count);
    json_unsigned(out, "stackwalk", selection->profile->has_stacks);
    json_literal(out, NULL,
                 "\"processType\":0,\"symbolicated\":true,"
                 "\"symbolicationNotSupported\":true,\"usesOnlyOneStackType\":true,"
                 "\"sourceCodeIsNotOnSearchfox\":true,\"markerSchema\":[]");
    firefox_append_categories(out);
    json_array(out, "extra");
    json_object(out, NULL);
    json_text(out, "label", "tprof");
    json_array(out, "entries");
    vector_each (warning, &selection->warnings->texts.strings) {
        json_object(out, NULL);
        json_text(out, "value", *warning);
        json_literal(out, NULL, "\"label\":\"Warning\",\"format\":\"string\"");
        json_end(out);
    }
    for (int level = 0; level < 4; level++)
        json_end(out);
}

static void append_libs(struct writer *writer)
{
    struct json *out = &writer->json;
    json_array(out, "libs");
    vector_each (index, &writer->shared.libs) {
        const struct profile_module *module = &writer->selection->profile->modules.items[*index];
        json_object(out, NULL);
        json_text(out, "arch",
                  writer->selection->profile->runs.items[module->run].facts.architecture);
        json_text(out, "name", module->name);
        json_text(out, "path", module->info.path);
        json_text(out, "debugName", module->plain_name);
        json_text(out, "debugPath", module->info.path);
        json_literal(out, NULL, "\"breakpadId\":\"\",\"codeId\":null");
        json_end(out);
    }
    json_end(out);
}

static void append_shared(struct firefox_shared *shared, struct json *out)
{
    json_object(out, "shared");
    json_object(out, "sources");
    json_unsigned(out, "length", shared->sources.strings.count);
    json_array(out, "uuid");
    for (size_t i = 0; i < shared->sources.strings.count; i++)
        json_literal(out, NULL, "null");
    json_end(out);
    json_array(out, "filename");
    vector_each (source, &shared->sources.strings)
        json_unsigned(out, NULL, string_pool_add(&shared->strings, *source) - 1);
    json_end(out);
    json_end(out);
    json_texts(out, "stringArray", &shared->strings.strings);
    json_end(out);
}

/* The period of the first event that measures time, or else a millisecond. */
static uint64_t sampling_interval(const struct selection *selection)
{
    for (size_t i = 0; i < selection->profile->events.count; i++) {
        struct tally total = selection->events[i].total;
        if (unit_of(&selection->profile->events.items[i])->is_time && total.samples)
            return MAX_OF(total.weight / total.samples / 1000, 1);
    }
    return 1000;
}

static void flush(struct writer *writer, FILE *out)
{
    fwrite(writer->text.data, 1, writer->text.size, out);
    writer->text.size = 0;
}

struct error *export_firefox(const struct selection *selection,
                             const struct view_settings *settings, FILE *out)
{
    const struct profile *profile = selection->profile;
    (void)settings;
    CLEANUP(writer_free)
    struct writer writer = {.selection = selection, .interval = sampling_interval(selection)};
    for (size_t event = 0; event < profile->events.count; event++)
        writer.weighs[event] = !stacks_weigh_equally(selection, event);
    AUTO_VECTOR sample_vector samples = {0};
    if (stacks_have_times(selection))
        list_timed_samples(selection, &samples);
    else
        list_tallies(selection, writer.interval, &samples);
    if (!samples.count)
        return error_new("there are no samples, and the Firefox Profiler opens no empty profile");
    if (!stacks_have_times(selection))
        warnings_add(selection->warnings,
                     "a merged trace has no times, so the order of the samples in the "
                     "Firefox Profiler means nothing");
    vector_sort(&samples, compare_samples);
    selection_collect_warnings(selection);

    writer.json = (struct json){&writer.text, JSON_NO_NULL_TEXT};
    json_object(&writer.json, NULL);
    append_meta(&writer);
    writer.json.gap = "\n";
    json_array(&writer.json, "threads");
    for (size_t first = 0, end = 0; first < samples.count; first = end) {
        while (end < samples.count &&
               samples.items[end].owner.thread == samples.items[first].owner.thread &&
               samples.items[end].owner.event == samples.items[first].owner.event)
            end++;
        writer.json.gap = "\n";
        append_track(&writer, samples.items + first, end - first);
        flush(&writer, out);
    }
    json_end(&writer.json);
    writer.json.gap = "\n";
    append_libs(&writer);
    writer.json.gap = "\n";
    append_shared(&writer.shared, &writer.json);
    json_end(&writer.json);
    buffer_put_u8(&writer.text, '\n');
    flush(&writer, out);
    return NULL;
}
