#include "formats/trc/layout.h"

#define RUN_STRINGS(run)                                                                           \
    {                                                                                              \
        &(run)->host, &(run)->kernel, &(run)->boot_id, &(run)->architecture, &(run)->command,      \
            &(run)->source, &(run)->job                                                            \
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
    for (size_t i = 0; i < run->event_count; i++) {
        buffer_put_string(out, run->events[i].name);
        buffer_put_uvar(out, run->events[i].flags);
        buffer_put_uvar(out, run->events[i].period);
        buffer_put_uvar(out, run->events[i].frequency);
    }
}

void trc_segment_decode(struct cursor *in, struct trc_segment_head *head, struct trc_run *run,
                        struct trc_event events[TRC_EVENTS_MAX])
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
    for (size_t i = 0; i < run->event_count; i++) {
        events[i].name = cursor_string(in);
        events[i].flags = cursor_uvar32(in);
        events[i].period = cursor_uvar(in);
        events[i].frequency = cursor_uvar(in);
    }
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
