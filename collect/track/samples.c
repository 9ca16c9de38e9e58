#include "collect/track/samples.h"

#include "collect/events/perf_abi.h"
#include "collect/output/trace_output.h"
#include "collect/track/confirm.h"
#include "collect/track/mappings.h"
#include "collect/track/scan.h"

#define UNKNOWN_TASK UINT32_MAX
#define HURRY_AFTER_GENERATED UINT64_C(2000000000)

/* One sample's stack while it is built. */
struct walk {
    struct tracker *tracker;
    struct process *process;
    struct trc_frame *frames;
    size_t count;
    size_t first_user; /* where the kernel's frames end */
    bool complete;
};

static const struct trc_keyed_mapping *find_mapping(void *context, uint64_t address)
{
    struct walk *walk = context;
    const struct mapping *mapping = tracker_resolve(walk->tracker, walk->process, address);
    return mapping ? &mapping->traced : NULL;
}

static bool lend_file(void *context, const struct trc_keyed_mapping *traced,
                      struct elf_source *file)
{
    struct walk *walk = context;
    const struct mapping *mapping = (const struct mapping *)traced;
    return module_table_lend(&walk->tracker->modules, mapping->module, file);
}

static void add_kernel_frame(struct walk *walk, uint64_t address)
{
    struct tracker *tracker = walk->tracker;
    const struct mapping *mapping =
        kernel_space_resolve(&tracker->kernel, &tracker->modules, address);
    walk->frames[walk->count] =
        (struct trc_frame){mapping ? &mapping->traced : NULL, address, walk->count > 0};
    walk->first_user = ++walk->count;
}

/* A frame pointer that was none leads outside all code, and the stack ends before that. */
static bool add_user_frame(struct walk *walk, uint64_t address)
{
    bool is_return = walk->count > walk->first_user;
    const struct trc_keyed_mapping *mapping = find_mapping(walk, address - is_return);
    if (!mapping && walk->count)
        return false;
    walk->frames[walk->count++] = (struct trc_frame){mapping, address, is_return};
    return true;
}

/* Adds the frames that follow `context`'s marker in the kernel's chain, without repeating the ip.
 */
static void add_chain(struct walk *walk, const struct record_sample *sample, uint64_t context)
{
    uint64_t current = sample->in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    bool at_leaf = current == context;
    for (size_t i = 0; i < sample->chain_count && walk->count < TRC_DEPTH_MAX; i++) {
        uint64_t address = sample->chain[i];
        if (address >= PERF_CONTEXT_MAX) {
            current = address;
            continue;
        }
        if (current != context)
            continue;
        /* With precise sampling the chain starts where the interrupt came, a little further on. */
        if (at_leaf)
            at_leaf = false;
        else if (context == PERF_CONTEXT_KERNEL)
            add_kernel_frame(walk, address);
        else if (!add_user_frame(walk, address))
            break;
    }
}

static bool unwind_user(struct walk *walk, const struct record_sample *sample,
                        const struct unwind_space *space)
{
    struct tracker *tracker = walk->tracker;
    const struct user_state *user = &sample->user;
    struct unwind_registers registers;
    if (user->abi == REGISTERS_NONE || !tracker->arch || walk->first_user == TRC_DEPTH_MAX ||
        !unwind_registers_from_perf(tracker->arch, user->abi, user->register_mask, user->registers,
                                    &registers))
        return false;
    struct trc_frame leaf = walk->frames[0];
    walk->count =
        walk->first_user + unwind_stack(tracker->unwinder, space, &registers, user->stack,
                                        walk->frames + walk->first_user,
                                        TRC_DEPTH_MAX - walk->first_user, &walk->complete);
    walk->frames[0] = leaf;
    /* In the middle of an exec or an exit the registers belong to no image. */
    if (sample->in_kernel && !walk->frames[walk->first_user].mapping) {
        walk->count = walk->first_user;
        walk->complete = false;
    }
    return true;
}

static void add_callers(struct walk *walk, const struct record_sample *sample)
{
    struct unwind_space space = {walk, find_mapping, lend_file};
    if (sample->in_kernel)
        add_chain(walk, sample, PERF_CONTEXT_KERNEL);
    if (unwind_user(walk, sample, &space))
        return;
    add_chain(walk, sample, PERF_CONTEXT_USER);
    bool is_kernel_thread = sample->in_kernel && !walk->process->space.mappings.count;
    walk->complete =
        walk->count == walk->first_user
            ? is_kernel_thread && sample->chain_count
            : unwind_is_outermost(walk->tracker->unwinder, &space, &walk->frames[walk->count - 1]);
}

static void build_stack(struct walk *walk, const struct record *record)
{
    struct tracker *tracker = walk->tracker;
    const struct record_sample *sample = &record->sample;
    if (sample->in_guest) {
        walk->frames[walk->count++] = (struct trc_frame){.address = sample->ip};
        return;
    }
    if (sample->in_kernel) {
        kernel_space_update(&tracker->kernel, &tracker->modules, &tracker->mapping_keys,
                            tracker->time, sample->ip);
        add_kernel_frame(walk, sample->ip);
    } else {
        if (tracker->live && walk->process->has_generated) {
            tracker->hurry_until =
                MAX_OF(tracker->hurry_until, tracker->now + HURRY_AFTER_GENERATED);
            tracker_confirm(tracker, walk->process, sample->ip);
        }
        if (tracker->live && !address_space_find(&walk->process->space, sample->ip))
            tracker_search_mappings(tracker, walk->process);
        add_user_frame(walk, sample->ip);
    }
    if (tracker->unwinder)
        add_callers(walk, sample);
}

static struct error *save_generated_code(const struct walk *walk, uint64_t time)
{
    struct tracker *tracker = walk->tracker;
    struct process *process = walk->process;
    if (!process->generated)
        return NULL;
    const struct trc_keyed_module *generated = &process->generated->traced;
    size_t first = walk->first_user;
    while (first < walk->count &&
           !(walk->frames[first].mapping && walk->frames[first].mapping->module == generated))
        first++;
    if (first == walk->count)
        return NULL;
    TRY(jit_image_sampled(tracker, process));
    if (first || !tracker->live || tracker->config.run->flags & TRC_RUN_NO_CODE)
        return NULL;
    const struct trc_frame *leaf = &walk->frames[0];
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

struct error *tracker_add_sample(struct tracker *tracker, const struct record *record)
{
    /* In its last moments a task has no ids any more. */
    struct exiting_thread task = {record->pid, record->tid};
    if (task.tid == UNKNOWN_TASK && record->cpu < tracker->last_exit.count &&
        tracker->last_exit.items[record->cpu].pid)
        task = tracker->last_exit.items[record->cpu];

    struct process *process = tracker_get_process(tracker, task.pid);
    if (tracker->live) {
        make_trustworthy(tracker, process);
        tracker_inspect(tracker, process);
    }
    if (!record->sample.in_kernel && task.tid == task.pid)
        process->unsure_exec_at = 0;
    struct walk walk = {tracker, process, tracker->frames};
    build_stack(&walk, record);
    TRY(save_generated_code(&walk, record->time / 1000));

    struct thread *thread = process_get_thread(&tracker->processes, process, task.tid);
    process->last_seen = thread->last_seen = tracker->time;
    process->sampled = true;
    struct trc_keyed_thread traced = {thread->key, &process->traced, thread->tid, thread->name};
    struct trc_sample sample = {
        .time = record->time / 1000,
        .thread = &traced,
        .cpu = record->cpu,
        .event = record->event,
        .weight = record->sample.period,
        .frames = walk.frames,
        .frame_count = walk.count,
        .cut = tracker->unwinder && !walk.complete,
        .labels = record->sample.labels,
    };
    return trace_output_add_sample(tracker->config.output, &sample);
}
