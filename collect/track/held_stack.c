#include "collect/track/held_stack.h"

#include <elf.h>

#include "collect/track/mappings.h"
#include "collect/track/samples.h"
#include "collect/track/scan.h"

/* No file's data ends further than this from its code. */
#define DATA_REACH (UINT64_C(1) << 31)

static struct mapping *mapping_of(const struct trc_frame *frame)
{
    return (struct mapping *)frame->mapping;
}

struct held_stack *tracker_hold_stack(struct tracker *tracker, const struct record *sample)
{
    struct sample_stack built = {tracker, tracker_prepare_sample(tracker, sample->pid),
                                 tracker->frames};
    sample_stack_build(&built, &sample->sample);
    struct held_stack *stack = must_malloc(sizeof *stack + built.count * sizeof *stack->frames);
    *stack = (struct held_stack){1, built.cut, built.count};
    for (size_t i = 0; i < built.count; i++) {
        stack->frames[i] = built.frames[i];
        if (built.frames[i].mapping)
            mapping_of(&built.frames[i])->references++;
    }
    return stack;
}

struct held_stack *held_stack_share(struct held_stack *stack)
{
    stack->references++;
    return stack;
}

void held_stack_cut(struct held_stack *stack, size_t count, enum trc_cut why)
{
    stack->cut = why;
    for (; stack->count > count; stack->count--)
        if (stack->frames[stack->count - 1].mapping)
            mapping_release(mapping_of(&stack->frames[stack->count - 1]));
}

void held_stack_drop(struct held_stack *stack, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (stack->frames[i].mapping)
            mapping_release(mapping_of(&stack->frames[i]));
    stack->count -= count;
    memmove(stack->frames, stack->frames + count, stack->count * sizeof *stack->frames);
}

void held_stack_release(struct held_stack *stack)
{
    if (!stack || --stack->references)
        return;
    held_stack_cut(stack, 0, TRC_CUT_NONE);
    free(stack);
}

struct error *tracker_add_held(struct tracker *tracker, const struct record *sample,
                               const struct held_stack *stack)
{
    struct sample_stack written = {tracker, tracker_prepare_sample(tracker, sample->pid),
                                   tracker->frames, 1};
    written.frames[0] = (struct trc_frame){.address = sample->sample.ip};
    if (stack) {
        memcpy(written.frames, stack->frames, stack->count * sizeof *stack->frames);
        written.count = stack->count;
        written.cut = stack->cut;
    }
    return tracker_write_sample(&written, sample, sample->tid);
}

struct held_thread {
    unsigned references;
    struct thread thread;
    struct trc_process process;
    char command[TASK_NAME_SIZE];
};

struct held_thread *tracker_hold_thread(struct tracker *tracker, uint32_t pid, uint32_t tid,
                                        struct held_thread **last)
{
    struct process *process = tracker_get_process(tracker, pid);
    const struct thread *thread = process_get_thread(&tracker->processes, process, tid);
    if (!*last || (*last)->thread.key != thread->key) {
        held_thread_release(*last);
        *last = must_malloc(sizeof **last);
        **last = (struct held_thread){1, *thread, process->traced};
        (*last)->process.command = memcpy((*last)->command, process->command, TASK_NAME_SIZE);
    }
    (*last)->references++;
    return *last;
}

void held_thread_release(struct held_thread *thread)
{
    if (thread && !--thread->references)
        free(thread);
}

struct error *tracker_add_past(struct tracker *tracker, const struct record *sample,
                               const struct held_thread *thread, const struct held_stack *stack)
{
    struct trc_keyed_thread traced = {thread->thread.key, &thread->process, thread->thread.tid,
                                      thread->thread.name};
    return tracker_output_sample(tracker, sample, &traced, stack->frames, stack->count, stack->cut);
}

const struct module_info *tracker_find_variable(struct tracker *tracker, uint32_t pid,
                                                uint64_t *address)
{
    struct process *process = process_table_find(&tracker->processes, pid);
    size_t above = process ? address_space_search(&process->space, *address) : 0;
    above += process && address_space_find(&process->space, *address);
    const struct mapping *code =
        above ? tracker_resolve(tracker, process,
                                process->space.mappings.items[above - 1]->traced.start)
              : NULL;
    uint64_t start;
    if (!code || *address - code->traced.start > DATA_REACH)
        return NULL;
    const struct module_info *info = &code->module->traced.info;
    /* The mapping starts at a page, which may be before its segment does. */
    for (size_t i = 0; !module_is_addressed(info->kind) && i < info->segment_count; i++) {
        const struct module_segment *segment = &info->segments[i];
        start = segment->address - segment->offset + code->traced.offset;
        if ((segment->flags & PF_X) && segment->offset + segment->size > code->traced.offset) {
            *address += start - code->traced.start;
            return info;
        }
    }
    return NULL;
}
