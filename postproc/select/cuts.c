#include "postproc/select/cuts.h"

#include "common/base/text.h"
#include "common/machine/machine.h"
#include "postproc/profile/facts.h"
#include "postproc/profile/runtimes.h"

/* The samples of one reason that end in one module. */
struct ending {
    uint64_t samples;
    const struct profile_run *run; /* of one of them */
};

static enum trc_cut reason_of(const struct profile *profile, const struct profile_group *group)
{
    enum trc_cut cut = trc_cut_named(profile_label(profile, group->owner.labels, TRC_LABEL_CUT));
    return cut ? cut : TRC_CUT_UNKNOWN;
}

/* For each stack that is cut, the module of its outermost frame; PROFILE_NONE for the others. */
static uint32_t *find_last_modules(const struct profile *profile)
{
    uint32_t *modules = must_calloc(profile->stacks.count, sizeof *modules);
    modules[PROFILE_STACK_ROOT] = modules[PROFILE_STACK_CUT] = PROFILE_NONE;
    for (size_t i = PROFILE_STACK_FIRST; i < profile->stacks.count; i++) {
        struct profile_stack stack = profile->stacks.items[i];
        modules[i] = stack.parent == PROFILE_STACK_CUT
                         ? profile->locations.items[stack.location].module
                         : modules[stack.parent];
    }
    return modules;
}

/* Past the copy, stacks go on by frame pointers. */
static void advise_frame_pointers(const struct profile_run *run, const char *what,
                                  struct buffer *fix)
{
    uint16_t machine = EM_NONE;
    uint8_t bits;
    machine_named(run->facts.architecture, &machine, &bits);
    if (machine_of(machine)->frame_records)
        buffer_printf(fix, "%sbuild %swith -fno-omit-frame-pointer", fix->size ? ", or " : "",
                      what);
}

static void advise_larger_copy(const struct profile_run *run, bool imported, struct buffer *fix)
{
    uint64_t size = 0;
    facts_number(facts_of_run(run, TRC_FACT_STACK_SIZE), &size);
    if (size < TRC_STACK_COPY_MAX)
        buffer_printf(fix, "record with %s%u", imported ? "--call-graph dwarf," : "--stack-size ",
                      TRC_STACK_COPY_MAX);
    if (!imported)
        advise_frame_pointers(run, "", fix);
}

static void explain(const struct profile *profile, enum trc_cut cut,
                    const struct profile_module *module, const struct profile_run *run,
                    struct buffer *why, struct buffer *fix)
{
    const struct code_runtime *runtime = runtime_of_module(profile, module);
    bool imported = text_equal(run->facts.source, "perf.data");
    switch (cut) {
    case TRC_CUT_COPY:
        buffer_append_text(why, "the stack is larger than its copy");
        advise_larger_copy(run, imported, fix);
        break;
    case TRC_CUT_TABLES:
        buffer_printf(why, "code in %s has neither unwind tables nor a frame pointer",
                      module->name);
        buffer_append_text(fix, "build it with -fasynchronous-unwind-tables");
        break;
    case TRC_CUT_GENERATED:
        buffer_append_text(why, "generated code keeps no frame pointer");
        if (runtime && runtime->for_callers)
            buffer_printf(fix, "run %s with %s", runtime->name, runtime->for_callers);
        break;
    case TRC_CUT_CHAIN:
        buffer_printf(why, "the frame pointers end in %s", module->name);
        buffer_printf(fix, "record with %s", imported ? "--call-graph dwarf" : "--stacks=cfi");
        break;
    case TRC_CUT_SWITCH:
        buffer_append_text(why, "the callers are on another stack");
        advise_frame_pointers(run, "the code on both ", fix);
        break;
    case TRC_CUT_FILE:
        buffer_printf(why, "the collector could not read %s", module->name);
        break;
    case TRC_CUT_DEPTH:
        buffer_append_text(why, "they have more frames than can be recorded");
        break;
    case TRC_CUT_INVALID:
        buffer_printf(why, "the unwind tables of %s lead to no caller, as in a coroutine",
                      module->name);
        break;
    case TRC_CUT_BRIEF:
        buffer_append_text(why, "the waits were over before their stacks could be read");
        break;
    default:
        buffer_append_text(
            why, "the kernel did not give the registers, as during exec, exit and some waits");
    }
}

struct cut_summary cuts_summarise(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct cut_summary summary = {0};
    if (selection->stacks_complete == selection->stacks_taken)
        return summary;
    AUTO_FREE uint32_t *last = find_last_modules(profile);
    size_t modules = profile->modules.count;
    AUTO_FREE struct ending *endings = must_calloc(TRC_CUTS * modules, sizeof *endings);
    vector_each (group, &selection->groups) {
        if (profile_event_repeats(&profile->events.items[group->owner.event]))
            continue;
        enum trc_cut cut = reason_of(profile, group);
        for (struct tallies each = tallies_of(group, NULL); tallies_next(&each);) {
            if (last[each.stack] == PROFILE_NONE)
                continue;
            struct ending *ending = &endings[cut * modules + last[each.stack]];
            ending->samples += each.tally.samples;
            ending->run = profile_run_of(profile, group->owner.thread);
            summary.samples[cut] += each.tally.samples;
        }
    }
    for (enum trc_cut cut = TRC_CUT_UNKNOWN + 1; cut < TRC_CUTS; cut++)
        if (summary.samples[cut] > summary.samples[summary.main])
            summary.main = cut;
    if (!summary.main)
        return summary;
    const struct ending *of_main = &endings[summary.main * modules];
    size_t most = 0;
    for (size_t i = 0; i < modules; i++)
        most = of_main[i].samples > of_main[most].samples ? i : most;
    AUTO_BUFFER struct buffer why = {0};
    AUTO_BUFFER struct buffer fix = {0};
    explain(profile, summary.main, &profile->modules.items[most], of_main[most].run, &why, &fix);
    summary.why = string_pool_intern(selection->texts, buffer_text(&why));
    summary.fix = fix.size ? string_pool_intern(selection->texts, buffer_text(&fix)) : NULL;
    return summary;
}
