#include "formats/trc/layout.h"

#include <assert.h>

#define RUN_STRINGS(run)                                                                           \
    {                                                                                              \
        &(run)->host, &(run)->kernel, &(run)->boot_id, &(run)->architecture, &(run)->command,      \
            &(run)->source, &(run)->job                                                            \
    }

const char *event_kind_name(enum event_kind kind)
{
    static const char *const names[EVENT_KINDS] = {"count", "cpu", "wait", "wall", "heap"};
    return names[kind];
}

const char *event_unit_name(enum event_unit unit)
{
    static const char *const names[EVENT_UNITS] = {"count", "nanoseconds", "bytes"};
    return names[unit];
}

uint32_t trc_event_stored_flags(const struct trc_event *event)
{
    return (event->flags & ~(uint32_t)TRC_EVENT_TIME) |
           (event->unit == EVENT_UNIT_NANOSECONDS ? TRC_EVENT_TIME : 0);
}

bool trc_run_needs_kinds(const struct trc_run *run)
{
    for (const struct trc_event *event = run->events; event < run->events + run->event_count;
         event++)
        if (!(event->kind == EVENT_KIND_CPU && event->unit == EVENT_UNIT_NANOSECONDS) &&
            !(event->kind == EVENT_KIND_COUNT && event->unit == EVENT_UNIT_COUNT))
            return true;
    return false;
}

struct trc_run trc_run_copy(const struct trc_run *run, struct arena *arena)
{
    struct trc_run copy = *run;
    const char **strings[] = RUN_STRINGS(&copy);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = arena_string(arena, *strings[i]);
    struct trc_event *events = arena_copy(arena, run->events, run->event_count * sizeof *events);
    for (size_t i = 0; i < run->event_count; i++)
        events[i].name = arena_string(arena, events[i].name);
    copy.events = events;
    return copy;
}

static void put_rank(struct buffer *out, int32_t rank)
{
    buffer_put_uvar(out, rank < 0 ? 0 : (uint64_t)rank + 1);
}

static int32_t read_rank(struct cursor *in)
{
    return (int32_t)((int64_t)cursor_uvar_max(in, (uint64_t)INT32_MAX + 1) - 1);
}

static void put_event(struct buffer *out, bool with_kind, const struct trc_event *event)
{
    buffer_put_string(out, event->name);
    buffer_put_uvar(out, trc_event_stored_flags(event));
    buffer_put_uvar(out, event->period);
    buffer_put_uvar(out, event->frequency);
    if (with_kind) {
        buffer_put_uvar(out, event->kind);
        buffer_put_uvar(out, event->unit);
    }
}

static void read_event(struct cursor *in, bool with_kind, struct trc_event *event)
{
    event->name = cursor_string(in);
    event->flags = cursor_uvar32(in);
    event->period = cursor_uvar(in);
    event->frequency = cursor_uvar(in);
    bool is_time = event->flags & TRC_EVENT_TIME;
    uint64_t kind = is_time ? EVENT_KIND_CPU : EVENT_KIND_COUNT;
    uint64_t unit = is_time ? EVENT_UNIT_NANOSECONDS : EVENT_UNIT_COUNT;
    if (with_kind) {
        kind = cursor_uvar(in);
        unit = cursor_uvar(in);
    }
    if (kind >= EVENT_KINDS || unit >= EVENT_UNITS)
        cursor_fail(in, "an event's kind or unit needs a newer release");
    else if (is_time != (unit == EVENT_UNIT_NANOSECONDS))
        cursor_fail(in, "an event's flags contradict its unit");
    event->kind = (enum event_kind)kind;
    event->unit = (enum event_unit)unit;
}

void trc_segment_encode(const struct trc_segment_head *head, const struct trc_run *run,
                        struct buffer *out)
{
    buffer_append(out, run->id, RUN_ID_SIZE);
    buffer_put_uvar(out, head->number);
    buffer_put_uvar(out, head->samples_before);
    buffer_put_uvar(out, head->inherited_stacks);
    buffer_append(out, head->inherited_run, TRC_RUN_TAG_SIZE);
    buffer_put_uvar(out, run->flags);
    const char *const *strings[] = RUN_STRINGS(run);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        buffer_put_string(out, *strings[i]);
    buffer_put_uvar(out, run->page_size);
    buffer_put_uvar(out, run->cpu_count);
    put_rank(out, run->rank);
    buffer_put_uvar(out, run->rank_count);
    buffer_put_uvar(out, run->clock);
    buffer_put_uvar(out, run->stacks);
    buffer_put_uvar(out, run->start_time);
    buffer_put_uvar(out, run->start_unix_time);
    buffer_put_uvar(out, run->event_count);
    for (size_t i = 0; i < run->event_count; i++)
        put_event(out, trc_run_needs_kinds(run), &run->events[i]);
}

void trc_segment_decode(struct cursor *in, bool with_kinds, struct trc_segment_head *head,
                        struct trc_run *run, struct trc_event events[TRC_EVENTS_MAX])
{
    cursor_copy(in, run->id, RUN_ID_SIZE);
    head->number = cursor_uvar(in);
    head->samples_before = cursor_uvar(in);
    head->inherited_stacks = cursor_uvar(in);
    cursor_copy(in, head->inherited_run, TRC_RUN_TAG_SIZE);
    run->flags = cursor_uvar32(in);
    const char **strings[] = RUN_STRINGS(run);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = cursor_string(in);
    run->page_size = cursor_uvar32(in);
    run->cpu_count = cursor_uvar32(in);
    run->rank = read_rank(in);
    run->rank_count = cursor_uvar32(in);
    run->clock = (enum trc_clock)cursor_uvar_max(in, TRC_CLOCK_PERF);
    run->stacks = (enum trc_stacks)cursor_uvar_max(in, TRC_STACKS_CFI);
    run->start_time = cursor_uvar(in);
    run->start_unix_time = cursor_uvar(in);
    run->events = events;
    run->event_count = cursor_count(in, TRC_EVENTS_MAX);
    if (!run->event_count)
        cursor_fail(in, "a run has no event");
    for (size_t i = 0; i < run->event_count; i++)
        read_event(in, with_kinds, &events[i]);
}

void trc_process_encode(const struct trc_process *process, struct buffer *out)
{
    buffer_put_uvar(out, process->serial);
    buffer_put_uvar(out, process->pid);
    buffer_put_uvar(out, process->inner_pid);
    buffer_put_uvar(out, process->parent_pid);
    put_rank(out, process->rank);
    buffer_put_string(out, process->command);
}

void trc_process_decode(struct cursor *in, struct arena *arena, struct trc_process *process)
{
    process->serial = cursor_uvar(in);
    process->pid = cursor_uvar32(in);
    process->inner_pid = cursor_uvar32(in);
    process->parent_pid = cursor_uvar32(in);
    process->rank = read_rank(in);
    process->command = arena_string(arena, cursor_string(in));
}

void trc_fact_encode(const struct trc_fact *fact, struct buffer *out)
{
    buffer_put_uvar(out, fact->process);
    buffer_put_uvar(out, fact->tid);
    buffer_put_string(out, fact->key);
    buffer_put_string(out, fact->value);
}

struct trc_fact trc_fact_decode(struct cursor *in)
{
    struct trc_fact fact = {.process = cursor_uvar(in)};
    fact.tid = cursor_uvar32(in);
    fact.key = cursor_string(in);
    fact.value = cursor_string(in);
    return fact;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct trc_label *)a)->key, ((const struct trc_label *)b)->key);
}

void trc_labels_encode(struct trc_labels labels, struct buffer *out)
{
    struct trc_label sorted[TRC_LABELS_MAX];
    assert(labels.count && labels.count <= TRC_LABELS_MAX);
    memcpy(sorted, labels.items, labels.count * sizeof *sorted);
    qsort(sorted, labels.count, sizeof *sorted, compare_keys);
    buffer_put_uvar(out, labels.count);
    for (size_t i = 0; i < labels.count; i++) {
        assert(!i || compare_keys(&sorted[i - 1], &sorted[i]));
        buffer_put_string(out, sorted[i].key);
        buffer_put_string(out, sorted[i].value);
    }
}

struct trc_labels trc_labels_decode(struct cursor *in, struct arena *arena)
{
    size_t count = cursor_count(in, TRC_LABELS_MAX);
    if (!count)
        cursor_fail(in, "a label set is empty");
    struct trc_label *items = arena_alloc(arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i].key = arena_string(arena, cursor_string(in));
        items[i].value = arena_string(arena, cursor_string(in));
        if (i && compare_keys(&items[i - 1], &items[i]) >= 0)
            cursor_fail(in, "a label set's keys are out of order");
    }
    return (struct trc_labels){items, count};
}

const char *trc_label_of(struct trc_labels labels, const char *key)
{
    for (size_t i = 0; i < labels.count; i++)
        if (!strcmp(labels.items[i].key, key))
            return labels.items[i].value;
    return NULL;
}
