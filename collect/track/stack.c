#include "collect/track/stack.h"

#include "collect/events/perf_abi.h"
#include "collect/track/confirm.h"
#include "collect/track/mappings.h"
#include "collect/track/scan.h"
#include "collect/unwind/runtime.h"

#define HURRY_AFTER_GENERATED UINT64_C(2000000000)

/* One context's part of the kernel's chain. It starts with the interrupted address. */
struct chain_part {
    const uint64_t *items;
    size_t count;
};

static const struct trc_keyed_mapping *find_mapping(void *context, uint64_t address)
{
    struct sample_stack *stack = context;
    const struct mapping *mapping = tracker_resolve(stack->tracker, stack->process, address);
    return mapping ? &mapping->traced : NULL;
}

static bool lend_file(void *context, const struct trc_keyed_mapping *traced,
                      struct elf_source *file)
{
    struct sample_stack *stack = context;
    const struct mapping *mapping = (const struct mapping *)traced;
    return module_table_lend(&stack->tracker->modules, mapping->module, file);
}

/* A runtime's library is mapped before it generates any code. */
static bool omits_frame_pointers(void *context)
{
    struct sample_stack *stack = context;
    struct process *process = stack->process;
    if (!process->knows_runtime)
        vector_each (mapping, &process->space.mappings)
            process->omits_frame_pointers |=
                runtime_omits_frame_pointers((*mapping)->traced.module->info.path,
                                             stack->tracker->live ? process->traced.pid : 0);
    process->knows_runtime = true;
    return process->omits_frame_pointers;
}

static void add_kernel_frame(struct sample_stack *stack, uint64_t address)
{
    struct tracker *tracker = stack->tracker;
    const struct mapping *mapping =
        kernel_space_resolve(&tracker->kernel, &tracker->modules, address);
    stack->frames[stack->count] =
        (struct trc_frame){mapping ? &mapping->traced : NULL, address, stack->count > 0};
    stack->first_user = ++stack->count;
}

static void add_user_frame(struct sample_stack *stack, uint64_t address)
{
    bool is_return = stack->count > stack->first_user;
    stack->frames[stack->count++] =
        (struct trc_frame){find_mapping(stack, address - is_return), address, is_return};
}

static struct chain_part part_of_chain(const struct record_sample *sample, uint64_t context)
{
    uint64_t current = sample->in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    struct chain_part part = {0};
    for (size_t i = 0; i < sample->chain_count; i++) {
        if (sample->chain[i] >= PERF_CONTEXT_MAX)
            current = sample->chain[i];
        else if (current == context && !part.items)
            part = (struct chain_part){sample->chain + i, 1};
        else if (current == context)
            part.count = (size_t)(sample->chain + i + 1 - part.items);
    }
    return part;
}

/*
 * The sample's own address stands for the chain's first, which is a little further on with precise
 * sampling. PowerPC repeats a marker at an interrupt, and puts 0 for an entry that is no caller.
 */
static void add_chain(struct sample_stack *stack, struct chain_part part, bool in_kernel)
{
    size_t first = in_kernel || stack->count > stack->first_user;
    for (size_t i = first; i < part.count && stack->count < TRC_DEPTH_MAX; i++) {
        if (part.items[i] >= PERF_CONTEXT_MAX || (in_kernel && !part.items[i]))
            continue;
        (in_kernel ? add_kernel_frame : add_user_frame)(stack, part.items[i]);
    }
}

static bool unwind_user(struct sample_stack *stack, const struct user_state *user,
                        struct chain_part chain, const struct unwind_space *space)
{
    struct tracker *tracker = stack->tracker;
    struct unwind_sample sample;
    if (user->abi == REGISTERS_NONE || !tracker->arch || stack->first_user == TRC_DEPTH_MAX ||
        !unwind_registers_from_perf(tracker->arch, user->abi, user->register_mask, user->registers,
                                    &sample.registers))
        return false;
    sample.stack = user->stack;
    sample.chain = chain.count ? chain.items + 1 : NULL;
    sample.chain_count = chain.count ? chain.count - 1 : 0;
    sample.bottoms = tracker->splicer ? tracker->splicer->bottoms : NULL;
    struct trc_frame leaf = stack->frames[0];
    stack->count = stack->first_user + unwind_stack(tracker->unwinder, space, &sample,
                                                    stack->frames + stack->first_user,
                                                    TRC_DEPTH_MAX - stack->first_user, &stack->cut);
    stack->frames[0] = leaf;
    /* That copy is only for the innermost frames. */
    if (tracker->config.run->stacks == TRC_STACKS_FP && stack->cut == TRC_CUT_COPY)
        stack->cut = TRC_CUT_CHAIN;
    return true;
}

static void follow_user_chain(struct sample_stack *stack, struct chain_part chain,
                              const struct unwind_space *space)
{
    struct tracker *tracker = stack->tracker;
    add_chain(stack, chain, false);
    stack->count =
        stack->first_user + unwind_check_chain(tracker->unwinder, space, tracker->arch,
                                               stack->frames + stack->first_user,
                                               stack->count - stack->first_user, &stack->cut);
}

static void add_python(struct sample_stack *stack, const struct python_stack *python)
{
    struct splicer *splicer = stack->tracker->splicer;
    size_t count = stack->count - stack->first_user;
    stack->process->runs_python |= python->reading != PYTHON_NOT_READ;
    if (!stack->process->runs_python || !count || !stack->frames[stack->first_user].mapping)
        return;
    splicer->samples++;
    splicer->unconfirmed += python->reading != PYTHON_READ ||
                            !splicer_apply(splicer, python, stack->cut != TRC_CUT_NONE,
                                           stack->frames + stack->first_user, &count,
                                           TRC_DEPTH_MAX - stack->first_user);
    stack->count = stack->first_user + count;
}

static void add_callers(struct sample_stack *stack, const struct record_sample *sample)
{
    struct unwind_space space = {stack, find_mapping, lend_file, omits_frame_pointers};
    struct chain_part user = part_of_chain(sample, PERF_CONTEXT_USER);
    if (sample->in_kernel)
        add_chain(stack, part_of_chain(sample, PERF_CONTEXT_KERNEL), true);
    if (!unwind_user(stack, &sample->user, user, &space))
        follow_user_chain(stack, user, &space);
    else if (stack->tracker->splicer)
        add_python(stack, &sample->python);
    if (!sample->in_kernel ||
        (stack->count > stack->first_user && stack->frames[stack->first_user].mapping))
        return;
    /* In the middle of an exec or an exit the registers belong to no image. */
    bool is_kernel_thread = stack->count == stack->first_user && sample->chain_count &&
                            !stack->process->space.mappings.count;
    stack->count = stack->first_user;
    stack->cut = is_kernel_thread ? TRC_CUT_NONE : TRC_CUT_REGISTERS;
}

void sample_stack_build(struct sample_stack *stack, const struct record_sample *sample)
{
    struct tracker *tracker = stack->tracker;
    if (sample->in_guest) {
        stack->frames[stack->count++] = (struct trc_frame){.address = sample->ip};
        stack->cut = tracker->unwinder ? TRC_CUT_REGISTERS : TRC_CUT_NONE;
        return;
    }
    if (sample->in_kernel) {
        kernel_space_update(&tracker->kernel, &tracker->modules, &tracker->mapping_keys,
                            tracker->time, sample->ip);
        add_kernel_frame(stack, sample->ip);
    } else {
        if (tracker->live && stack->process->has_generated) {
            tracker->hurry_until =
                MAX_OF(tracker->hurry_until, tracker->now + HURRY_AFTER_GENERATED);
            tracker_confirm(tracker, stack->process, sample->ip);
        }
        if (tracker->live && !address_space_find(&stack->process->space, sample->ip))
            tracker_search_mappings(tracker, stack->process);
        add_user_frame(stack, sample->ip);
    }
    if (tracker->unwinder)
        add_callers(stack, sample);
}
