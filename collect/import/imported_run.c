#include "collect/import/imported_run.h"

#include <inttypes.h>

#include "collect/events/names.h"
#include "collect/unwind/arch.h"
#include "common/base/text.h"
#include "common/machine/machine.h"

#define USER_STATE (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

static const struct {
    uint64_t sample_bits;
    const char *what;
} left_behind[] = {
    {PERF_SAMPLE_ADDR | 1 << 19, "data addresses"},
    {PERF_SAMPLE_READ, "counter values read with each sample"},
    {PERF_SAMPLE_RAW, "tracepoint fields and other raw data"},
    {PERF_SAMPLE_BRANCH_STACK, "branch stacks (LBR)"},
    {1 << 14 | 1 << 24, "latencies"},
    {1 << 17, "transaction flags"},
    {1 << 18, "registers at the interrupt"},
    {1 << 20, "hardware trace snippets"},
    {1 << 21, "cgroups"},
    {1 << 22 | 1 << 23, "page sizes"},
};

void imported_run_free(struct imported_run *imported)
{
    vector_free(&imported->columns);
}

static const char *event_name(struct recording *recording, const struct recorded_event *event)
{
    if (event->name)
        return event->name;
    const char *name = event_generic_name(event->type, event->config);
    if (!name && event->type == PERF_TYPE_RAW)
        name = arena_format(&recording->text, "r%" PRIx64, event->config);
    else if (!name)
        name = arena_format(&recording->text, "type%" PRIu32 "/config=%#" PRIx64 "/", event->type,
                            event->config);
    const char *mode = event->no_kernel ? "u" : event->no_user ? "k" : "";
    return arena_format(&recording->text, "%s%s%s%.*s", name, *mode || event->precision ? ":" : "",
                        mode, (int)event->precision, "ppp");
}

static struct trc_event convert_event(struct recording *recording, struct recorded_event *event)
{
    bool is_time = event->type == PERF_TYPE_SOFTWARE && event->config <= PERF_COUNT_SW_TASK_CLOCK;
    bool is_precise = event->precision > 1 && event->type != PERF_TYPE_SOFTWARE &&
                      recording->architecture &&
                      machine_has_precise_events(recording->architecture);
    /* The kernel turns a clock's frequency into a fixed period. */
    if (is_time && event->frequency)
        event->layout.period = 1000000000 / event->frequency;
    return (struct trc_event){
        .name = event_name(recording, event),
        .flags = (is_precise ? TRC_EVENT_PRECISE : 0) |
                 (event->no_kernel ? TRC_EVENT_NO_KERNEL : 0) |
                 (event->no_user ? TRC_EVENT_NO_USER : 0),
        .period = is_time || !event->frequency ? event->layout.period : 0,
        .frequency = event->frequency,
        .kind = is_time ? EVENT_KIND_CPU : EVENT_KIND_COUNT,
        .unit = is_time ? EVENT_UNIT_NANOSECONDS : EVENT_UNIT_COUNT,
    };
}

/* "/cycles/P" for "cpu_atom/cycles/P"; NULL unless the PMU is that of one kind of core. */
static const char *after_core(const char *name)
{
    static const char *const cores[] = {"cpu_", "armv7_", "armv8_", "armv9_", "apple_", NULL};
    return name && text_starts_with_any(name, cores) ? strchr(name, '/') : NULL;
}

/* perf opens an event once for each kind of core. Returns the column that they share, if any. */
static uint32_t join_cores(struct imported_run *imported, struct recording *recording, size_t index)
{
    const char *name = recording->events.items[index].name, *rest = after_core(name);
    uint32_t column = NO_COLUMN;
    for (size_t i = 0; rest && i < index; i++) {
        const char *other = recording->events.items[i].name;
        if (text_equal(other, name))
            return NO_COLUMN;
        if (text_equal(after_core(other), rest))
            column = imported->columns.items[i];
    }
    if (column == NO_COLUMN)
        return column;
    const char *end = strchrnul(rest + 1, '/'), *modifiers = end + (*end != 0);
    imported->events[column].name =
        arena_format(&recording->text, "%.*s%s%s", (int)(end - rest - 1), rest + 1,
                     *modifiers && *modifiers != ':' ? ":" : "", modifiers);
    return column;
}

/* Returns the fields that any of the events samples. */
static uint64_t convert_events(struct imported_run *imported, struct session *session,
                               struct recording *recording)
{
    uint64_t fields = 0;
    size_t *count = &imported->run.event_count, dropped = 0;
    *count = 0;
    vector_each (event, &recording->events) {
        uint32_t shared = join_cores(imported, recording, imported->columns.count);
        if (shared != NO_COLUMN) {
            uint32_t flags = convert_event(recording, event).flags;
            imported->events[shared].flags &= flags;
            vector_push(&imported->columns, shared);
            continue;
        }
        /* perf adds this one only to hear of mappings. */
        bool is_dummy = event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;
        bool kept = !is_dummy && *count < TRC_EVENTS_MAX;
        vector_push(&imported->columns, kept ? (uint32_t)*count : NO_COLUMN);
        dropped += !is_dummy && !kept;
        if (kept) {
            imported->events[(*count)++] = convert_event(recording, event);
            fields |= event->layout.sample_type;
        }
    }
    if (dropped)
        session_warn(session, "not carried over: the last %zu events, since a trace holds %d",
                     dropped, TRC_EVENTS_MAX);
    return fields;
}

static void warn_of_fields(struct session *session, const struct trc_run *run, uint64_t fields)
{
    AUTO_BUFFER struct buffer list = {0};
    /* Stack copies come with data addresses that nobody asked for. */
    if (fields & PERF_SAMPLE_STACK_USER)
        fields &= ~(uint64_t)PERF_SAMPLE_ADDR;
    for (size_t i = 0; i < COUNT_OF(left_behind); i++)
        if (fields & left_behind[i].sample_bits)
            buffer_printf(&list, "%s%s", list.size ? ", " : "", left_behind[i].what);
    if (list.size)
        session_warn(session, "not carried over from perf: %s", buffer_text(&list));
    if (run->stacks == TRC_STACKS_CFI && !unwind_arch_named(run->architecture))
        session_warn(session, "unwinding is unavailable for %s, so stack copies are not used",
                     *run->architecture ? run->architecture : "a recording that names no machine");
    if (!(fields & PERF_SAMPLE_TIME))
        session_warn(session, "the recording has no times, so its records are taken in its order");
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

struct error *imported_run_describe(struct imported_run *imported, struct session *session,
                                    struct recording *recording, uint64_t first_time)
{
    struct trc_run here = session_describe_run(session), *run = &imported->run;
    *run = (struct trc_run){
        .flags =
            (here.flags & TRC_RUN_NO_CODE) | (recording->whole_machine ? TRC_RUN_WHOLE_MACHINE : 0),
        .host = or_empty(recording->host),
        .kernel = or_empty(recording->release),
        .boot_id = "",
        .architecture = or_empty(recording->architecture),
        .command = or_empty(recording->command),
        .source = "perf.data",
        .job = "",
        .cpu_count = recording->cpu_count,
        .rank = TRC_NO_RANK,
        .start_time = first_time / 1000,
        .events = imported->events,
    };
    memcpy(run->id, here.id, sizeof run->id);
    uint64_t fields = convert_events(imported, session, recording);
    if (run->event_count == 0)
        return error_new("it describes no event that takes samples");
    run->clock =
        recording->events.items[0].uses_monotonic_clock ? TRC_CLOCK_MONOTONIC : TRC_CLOCK_PERF;
    run->stacks = (fields & USER_STATE) == USER_STATE ? TRC_STACKS_CFI
                  : fields & PERF_SAMPLE_CALLCHAIN    ? TRC_STACKS_FP
                                                      : TRC_STACKS_NONE;
    if (recording->wall_time)
        run->start_unix_time = (recording->wall_time + first_time - recording->clock_time) / 1000;
    warn_of_fields(session, run, fields);
    return NULL;
}
