#include "collect/track/samples.h"

#include "collect/output/trace_output.h"
#include "collect/track/scan.h"
#include "collect/track/stack.h"

#define UNKNOWN_TASK UINT32_MAX

static struct error *save_generated_code(const struct sample_stack *stack, uint64_t time)
{
    struct tracker *tracker = stack->tracker;
    struct process *process = stack->process;
    if (!process->generated)
        return NULL;
    const struct trc_keyed_module *generated = &process->generated->traced;
    size_t first = stack->first_user;
    while (first < stack->count &&
           !(stack->frames[first].mapping && stack->frames[first].mapping->module == generated))
        first++;
    if (first == stack->count)
        return NULL;
    TRY(jit_image_sampled(tracker, process));
    if (first || !tracker->live || tracker->config.run->flags & TRC_RUN_NO_CODE)
        return NULL;
    const struct trc_frame *leaf = &stack->frames[0];
    struct code_visit visit = {&generated->info.identity,
                               process->traced.pid,
                               tracker->round,
                               time,
                               leaf->address,
                               leaf->mapping->start + leaf->mapping->size,
                               tracker_is_timed(tracker)};
    return code_pages_visit(&process->pages, &visit, &tracker->memory, tracker->config.output);
}

/* After lost records, the mappings that /proc cannot confirm might give wrong names. */
static void make_trustworthy(struct tracker *tracker, struct process *process)
{
    if (process->trusted_at >= tracker->doubted_until || !process->traced.pid)
        return;
    if (!tracker_scan_process(tracker, process->traced.pid, tracker->time))
        address_space_free(&process->space);
    process->trusted_at = tracker->doubted_until;
}

static struct trc_labels label_cut(struct trc_labels given, enum trc_cut cut,
                                   struct trc_label room[TRC_LABELS_MAX])
{
    if (cut == TRC_CUT_NONE || given.count == TRC_LABELS_MAX)
        return given;
    for (size_t i = 0; i < given.count; i++)
        room[i] = given.items[i];
    room[given.count] = (struct trc_label){TRC_LABEL_CUT, trc_cut_name(cut)};
    return (struct trc_labels){room, given.count + 1};
}

struct process *tracker_prepare_sample(struct tracker *tracker, uint32_t pid)
{
    struct process *process = tracker_get_process(tracker, pid);
    if (tracker->live) {
        make_trustworthy(tracker, process);
        tracker_inspect(tracker, process);
    }
    return process;
}

struct error *tracker_output_sample(struct tracker *tracker, const struct record *record,
                                    const struct trc_keyed_thread *thread,
                                    const struct trc_frame *frames, size_t count, enum trc_cut cut)
{
    struct trc_label labels[TRC_LABELS_MAX];
    struct trc_sample sample = {
        .time = record->time / 1000,
        .thread = thread,
        .cpu = record->cpu,
        .event = record->event,
        .weight = record->sample.period,
        .count = record->sample.count,
        .frames = frames,
        .frame_count = count,
        .cut = cut != TRC_CUT_NONE,
        .labels = label_cut(record->sample.labels, cut, labels),
    };
    return trace_output_add_sample(tracker->config.output, &sample);
}

struct error *tracker_write_sample(const struct sample_stack *stack, const struct record *record,
                                   uint32_t tid)
{
    struct tracker *tracker = stack->tracker;
    struct process *process = stack->process;
    TRY(save_generated_code(stack, record->time / 1000));

    struct thread *thread = process_get_thread(&tracker->processes, process, tid);
    process->last_seen = thread->last_seen = tracker->time;
    process->sampled = true;
    struct trc_keyed_thread traced = {thread->key, &process->traced, thread->tid, thread->name};
    return tracker_output_sample(tracker, record, &traced, stack->frames, stack->count, stack->cut);
}

struct error *tracker_add_sample(struct tracker *tracker, const struct record *record)
{
    /* In its last moments a task has no ids any more. */
    struct exiting_thread task = {record->pid, record->tid};
    if (task.tid == UNKNOWN_TASK && record->cpu < tracker->last_exit.count &&
        tracker->last_exit.items[record->cpu].pid)
        task = tracker->last_exit.items[record->cpu];

    struct sample_stack stack = {tracker, tracker_prepare_sample(tracker, task.pid),
                                 tracker->frames};
    if (!record->sample.in_kernel && task.tid == task.pid)
        stack.process->unsure_exec_at = 0;
    sample_stack_build(&stack, &record->sample);
    return tracker_write_sample(&stack, record, task.tid);
}
