/*
 * The Firefox Profiler's processed format. The profiler upgrades older versions as it loads them.
 * It knows nothing of events, so each event of each thread is a track of its own.
 */
#include <inttypes.h>

#include "postproc/export/export.h"
#include "postproc/export/firefox_tables.h"
#include "postproc/export/stacks.h"
#include "postproc/profile/tallies.h"
#include "postproc/render/json.h"

#define PROCESSED_VERSION 58
#define GECKO_VERSION 31

/* Times are from the start of the run. */
typedef VECTOR(struct profile_sample) sample_vector;

struct writer {
    const struct profile *profile;
    struct firefox_shared shared;
    struct buffer text;
    struct map pids; /* the first process with each pid */
    bool weighs[PROFILE_EVENTS_MAX];
    uint64_t interval; /* microseconds */
};

static void writer_free(struct writer *writer)
{
    firefox_shared_free(&writer->shared);
    buffer_free(&writer->text);
    map_free(&writer->pids);
}

static void append_member(struct buffer *out, const char *key, const char *text)
{
    buffer_printf(out, "\"%s\":", key);
    json_append_string(out, text ? text : "");
    buffer_put_u8(out, ',');
}

static void append_milliseconds(struct buffer *out, uint64_t microseconds)
{
    buffer_printf(out, "%" PRIu64 ".%03u", microseconds / 1000, (unsigned)(microseconds % 1000));
}

static int compare_samples(const void *left, const void *right)
{
    const struct profile_sample *a = left, *b = right;
    uint64_t track_a = map_pair(a->thread, a->event), track_b = map_pair(b->thread, b->event);
    if (track_a != track_b)
        return COMPARE(track_a, track_b);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->stack, b->stack);
}

static void list_timed_samples(const struct profile *profile, sample_vector *samples)
{
    vector_each (sample, &profile->samples) {
        if (profile->stack_chosen && !profile->stack_chosen[sample->stack])
            continue;
        vector_push(samples, *sample);
        vector_last(samples)->time = stacks_sample_time(profile, sample);
    }
}

/* The format cannot do without times, so the tallies are laid end to end. */
static void list_tallies(const struct profile *profile, uint64_t interval, sample_vector *samples)
{
    vector_each (group, &profile->groups) {
        struct tallies each = tallies_of(profile, group);
        for (uint64_t time = 0; tallies_next(&each); time += each.tally.samples * interval)
            vector_push(samples, (struct profile_sample){.time = time,
                                                         .tally = each.tally,
                                                         .thread = group->thread,
                                                         .stack = each.stack,
                                                         .event = group->event});
    }
}

static void append_samples(struct writer *writer, struct firefox_tables *tables,
                           const struct profile_sample *samples, size_t count)
{
    struct buffer *out = &writer->text;
    bool weighs = writer->weighs[samples->event];
    bool in_time = weighs && writer->profile->events.items[samples->event].flags & TRC_EVENT_TIME;
    buffer_printf(out, "\"samples\":{\"length\":%zu,\"weightType\":\"%s\",\"stack\":", count,
                  in_time ? "tracing-ms" : "samples");
    for (size_t i = 0; i < count; i++) {
        buffer_put_u8(out, i ? ',' : '[');
        json_append_integer(out, firefox_tables_add_stack(tables, samples[i].stack));
    }
    buffer_append_text(out, "],\"time\":");
    for (size_t i = 0; i < count; i++) {
        buffer_put_u8(out, i ? ',' : '[');
        append_milliseconds(out, samples[i].time);
    }
    buffer_append_text(out, "],\"weight\":");
    for (size_t i = 0; i < count; i++) {
        buffer_put_u8(out, i ? ',' : '[');
        if (in_time)
            json_append_number(out, (double)samples[i].tally.weight / 1e6);
        else
            json_append_integer(out, weighs ? samples[i].tally.weight : samples[i].tally.samples);
    }
    buffer_append_text(out, "]},");
}

/* The profiler tells processes and tracks apart by pid and tid alone, so repeats get a suffix. */
static void append_track_identity(struct writer *writer, uint32_t thread_index, uint32_t event)
{
    const struct profile *profile = writer->profile;
    const struct profile_thread *thread = &profile->threads.items[thread_index];
    const struct profile_process *process = &profile->processes.items[thread->process];
    struct buffer *out = &writer->text;
    AUTO_BUFFER struct buffer name = {0}, command = {0}, suffix = {0};
    buffer_append_text(&name, thread->name ? thread->name : "");
    if (profile->events.count > 1)
        buffer_printf(&name, " (%s)", profile->events.items[event].name);
    buffer_append_text(&command, process->facts.command ? process->facts.command : "");
    if (process->rank < profile->numbered_ranks)
        buffer_printf(&command, " (rank %d)", profile->ranks.items[process->rank].number);
    if (map_intern(&writer->pids, process->facts.pid, 0, thread->process) != thread->process)
        buffer_printf(&suffix, ".%u", thread->process);

    append_member(out, "name", buffer_text(&name));
    append_member(out, "processName", buffer_text(&command));
    buffer_printf(out, "\"pid\":\"%u%s\",", process->facts.pid, buffer_text(&suffix));
    if (event)
        buffer_printf(&suffix, ":%u", event);
    buffer_printf(out, "\"tid\":\"%u%s\",", thread->tid, buffer_text(&suffix));
    /* A main thread's track shows only the process's name, which would hide the event. */
    bool is_main = thread->tid == process->facts.pid && profile->events.count == 1;
    buffer_printf(out, "\"isMainThread\":%s,", is_main ? "true" : "false");
}

static void append_track(struct writer *writer, const struct profile_sample *samples, size_t count)
{
    struct buffer *out = &writer->text;
    AUTO(firefox_tables)
    struct firefox_tables *tables = firefox_tables_new(writer->profile, &writer->shared);
    buffer_put_u8(out, '{');
    append_track_identity(writer, samples->thread, samples->event);
    buffer_append_text(out, "\"processType\":\"default\",\"processStartupTime\":0,"
                            "\"processShutdownTime\":null,\"registerTime\":0,"
                            "\"unregisterTime\":null,\"pausedRanges\":[],"
                            "\"markers\":{\"data\":[],\"name\":[],\"startTime\":[],\"endTime\":[],"
                            "\"phase\":[],\"category\":[],\"length\":0},");
    append_samples(writer, tables, samples, count);
    firefox_tables_append(tables, out);
    buffer_put_u8(out, '}');
}

static void append_meta(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct trc_run *run = &profile->runs.items[0].facts;
    struct buffer *out = &writer->text;
    buffer_printf(out, "\"meta\":{\"version\":%d,\"preprocessedProfileVersion\":%d,", GECKO_VERSION,
                  PROCESSED_VERSION);
    append_member(out, "product", run->command);
    append_member(out, "importedFrom", "tprof");
    append_member(out, "abi", run->architecture);
    append_member(out, "oscpu", run->kernel);
    buffer_append_text(out, "\"interval\":");
    append_milliseconds(out, writer->interval);
    buffer_append_text(out, ",\"startTime\":");
    append_milliseconds(out, run->start_unix_time);
    buffer_printf(out, ",\"logicalCPUs\":%u,\"stackwalk\":%d,", run->cpu_count,
                  profile->has_stacks);
    buffer_append_text(out, "\"processType\":0,\"symbolicated\":true,"
                            "\"symbolicationNotSupported\":true,\"usesOnlyOneStackType\":true,"
                            "\"sourceCodeIsNotOnSearchfox\":true,\"markerSchema\":[],"
                            "\"categories\":");
    firefox_append_categories(out);
    buffer_append_text(out, ",\"extra\":[{\"label\":\"tprof\",\"entries\":[");
    vector_each (warning, &profile->warnings.strings) {
        buffer_append_text(out, warning == profile->warnings.strings.items ? "{" : ",{");
        append_member(out, "value", *warning);
        buffer_append_text(out, "\"label\":\"Warning\",\"format\":\"string\"}");
    }
    buffer_append_text(out, "]}]}");
}

static void append_libs(struct writer *writer)
{
    struct buffer *out = &writer->text;
    buffer_append_text(out, "\"libs\":[");
    vector_each (index, &writer->shared.libs) {
        const struct profile_module *module = &writer->profile->modules.items[*index];
        buffer_append_text(out, index == writer->shared.libs.items ? "{" : ",{");
        append_member(out, "arch", writer->profile->runs.items[module->run].facts.architecture);
        append_member(out, "name", module->name);
        append_member(out, "path", module->info.path);
        append_member(out, "debugName", module->name);
        append_member(out, "debugPath", module->info.path);
        buffer_append_text(out, "\"breakpadId\":\"\",\"codeId\":null}");
    }
    buffer_put_u8(out, ']');
}

static void append_shared(struct writer *writer)
{
    struct firefox_shared *shared = &writer->shared;
    struct buffer *out = &writer->text;
    size_t count = shared->sources.strings.count;
    buffer_printf(out, "\"shared\":{\"sources\":{\"length\":%zu,\"uuid\":[", count);
    for (size_t i = 0; i < count; i++)
        buffer_append_text(out, i ? ",null" : "null");
    buffer_append_text(out, "],\"filename\":[");
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s%u", i ? "," : "",
                      string_pool_add(&shared->strings, shared->sources.strings.items[i]) - 1);
    buffer_append_text(out, "]},\"stringArray\":[");
    for (size_t i = 0; i < shared->strings.strings.count; i++) {
        buffer_append_text(out, i ? "," : "");
        json_append_string(out, shared->strings.strings.items[i]);
    }
    buffer_append_text(out, "]}");
}

/* The period of the first event that measures time, or else a millisecond. */
static uint64_t sampling_interval(const struct profile *profile)
{
    vector_each (event, &profile->events)
        if (event->flags & TRC_EVENT_TIME && event->total.samples)
            return MAX_OF(event->total.weight / event->total.samples / 1000, 1);
    return 1000;
}

static void flush(struct writer *writer, FILE *out)
{
    fwrite(writer->text.data, 1, writer->text.size, out);
    writer->text.size = 0;
}

struct error *export_firefox(struct profile *profile, const struct options *options, FILE *out)
{
    (void)options;
    CLEANUP(writer_free)
    struct writer writer = {.profile = profile, .interval = sampling_interval(profile)};
    for (size_t event = 0; event < profile->events.count; event++)
        writer.weighs[event] = !stacks_weigh_equally(profile, event);
    AUTO_VECTOR sample_vector samples = {0};
    if (stacks_have_times(profile))
        list_timed_samples(profile, &samples);
    else
        list_tallies(profile, writer.interval, &samples);
    if (!samples.count)
        return error_new("there are no samples, and the Firefox Profiler opens no empty profile");
    if (!stacks_have_times(profile))
        profile_warn(profile, "a merged trace has no times, so the order of the samples in the "
                              "Firefox Profiler means nothing");
    vector_sort(&samples, compare_samples);
    profile_collect_warnings(profile);

    buffer_put_u8(&writer.text, '{');
    append_meta(&writer);
    buffer_append_text(&writer.text, ",\n\"threads\":[");
    for (size_t first = 0, end = 0; first < samples.count; first = end) {
        while (end < samples.count && samples.items[end].thread == samples.items[first].thread &&
               samples.items[end].event == samples.items[first].event)
            end++;
        buffer_append_text(&writer.text, first ? ",\n" : "\n");
        append_track(&writer, samples.items + first, end - first);
        flush(&writer, out);
    }
    buffer_append_text(&writer.text, "],\n");
    append_libs(&writer);
    buffer_append_text(&writer.text, ",\n");
    append_shared(&writer);
    buffer_append_text(&writer.text, "}\n");
    flush(&writer, out);
    return NULL;
}
