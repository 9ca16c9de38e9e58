#include "postproc/profile/explain.h"

#include <stdio.h>

#include "common/base/text.h"
#include "postproc/profile/advice.h"
#include "postproc/profile/runtimes.h"

const char *unnamed_reason_name(enum unnamed_reason reason)
{
    static const char *const names[] = {
        [REASON_STRIPPED] = "stripped",
        [REASON_NOT_FOUND] = "not-found",
        [REASON_IDENTITY_DIFFERS] = "identity-differs",
        [REASON_KALLSYMS_HIDDEN] = "kallsyms-hidden",
        [REASON_GENERATED] = "generated",
        [REASON_NO_SNAPSHOT] = "no-snapshot",
        [REASON_NO_MAPPING] = "no-mapping",
    };
    return names[reason];
}

static const struct syms_header *best_header(const struct profile_module *module)
{
    return module->syms.layers.count ? syms_layer_header(module->syms.layers.items[0].layer) : NULL;
}

const char *explain_names_from(const struct profile_module *module)
{
    vector_each (entry, &module->syms.layers) {
        const struct syms_header *header = syms_layer_header(entry->layer);
        if (header->source > SYMS_SOURCE_FRAMES && header->names_from)
            return header->names_from;
    }
    return NULL;
}

const char *explain_lines_from(const struct profile_module *module)
{
    vector_each (entry, &module->syms.layers)
        if (syms_layer_header(entry->layer)->lines_from)
            return syms_layer_header(entry->layer)->lines_from;
    return NULL;
}

const char *explain_no_lines(const struct profile *profile, uint32_t index,
                             struct string_pool *texts)
{
    const struct profile_module *module = &profile->modules.items[index];
    if (explain_lines_from(module))
        return NULL;
    vector_each (entry, &module->syms.layers)
        if (syms_layer_header(entry->layer)->lines_problem)
            return syms_layer_header(entry->layer)->lines_problem;
    if (!explain_names_from(module))
        return explain_unnamed(profile, index, texts).detail;
    switch (module->info.kind) {
    case MODULE_KERNEL:
        return "kallsyms has no lines; they come from a vmlinux, given with gensyms -k";
    case MODULE_GENERATED:
        return "its map has no lines; a jitdump can carry them";
    default:
        return "no debug information was found; build with -g, or give its folder with -S";
    }
}

/* A layer that was made for another file of the module's path. */
static const struct syms_header *find_namesake(const struct profile *profile,
                                               const struct profile_module *module)
{
    for (size_t i = 0; i < syms_set_layer_count(profile->syms); i++) {
        const struct syms_header *header = syms_layer_header(syms_set_layer(profile->syms, i));
        if (text_equal(header->module.path, module->info.path))
            return header;
    }
    return NULL;
}

static struct explanation explain_without_layers(const struct profile *profile,
                                                 const struct profile_module *module,
                                                 struct string_pool *texts)
{
    if (module->info.identity.tag == IDENTITY_NONE)
        return (struct explanation){REASON_NOT_FOUND,
                                    "the collector could not read the file, so no file can be "
                                    "shown to be the same"};
    const struct syms_header *namesake = find_namesake(profile, module);
    if (!namesake)
        return (struct explanation){REASON_NO_SNAPSHOT, "no snapshot covers this module"};
    AUTO_BUFFER struct buffer detail = {0};
    buffer_append_text(&detail, "the trace has ");
    identity_describe(&module->info.identity, &detail);
    buffer_append_text(&detail, ", but the snapshot has ");
    identity_describe(&namesake->module.identity, &detail);
    return (struct explanation){REASON_IDENTITY_DIFFERS,
                                string_pool_intern(texts, buffer_text(&detail))};
}

static struct explanation explain_layer(const struct syms_header *header)
{
    static const struct explanation by_problem[] = {
        [SYMS_PROBLEM_NONE] = {REASON_STRIPPED, "no symbol covers these addresses"},
        [SYMS_PROBLEM_STRIPPED] = {REASON_STRIPPED,
                                   "the file is stripped, and no debug file was found"},
        [SYMS_PROBLEM_NOT_FOUND] = {REASON_NOT_FOUND, "the file was not found"},
        [SYMS_PROBLEM_IDENTITY_DIFFERS] = {REASON_IDENTITY_DIFFERS,
                                           "the file that was found is not the one that ran"},
        [SYMS_PROBLEM_KALLSYMS_HIDDEN] = {REASON_KALLSYMS_HIDDEN,
                                          "/proc/kallsyms hides its addresses from this user"},
        [SYMS_PROBLEM_GENERATED] = {REASON_GENERATED, "no map names this generated code"},
    };
    struct explanation explanation =
        by_problem[header->problem < COUNT_OF(by_problem) ? header->problem : SYMS_PROBLEM_NONE];
    if (header->problem_text)
        explanation.detail = header->problem_text;
    return explanation;
}

/* A comment stands in for a command that is not known. Returns what starts a further remark. */
static const char *append_rerun(struct buffer *fix, const struct profile_run *run,
                                const char *options)
{
    if (run && advice_append_rerun(fix, run, options))
        return "  # ";
    buffer_printf(fix, "# record again%s%s", *options ? " with " : "", options);
    return ", ";
}

/* "tprof OPTIONS TRACE", or for a trace that is gone, the command that records again. */
static const char *append_report(struct buffer *fix, const struct profile_run *run,
                                 const char *options)
{
    if (run && !run->origin)
        return append_rerun(fix, run, options);
    buffer_printf(fix, "tprof %s ", options);
    advice_append_file(fix, run ? run->origin : "TRACE");
    return "  # ";
}

static void append_snapshot(struct buffer *fix, const struct profile_run *run, const char *command,
                            const char *remark)
{
    if (run && !run->origin) {
        buffer_append_text(fix, append_rerun(fix, run, "-A"));
        buffer_printf(fix, "then run %s on the trace that is kept, ", command);
    } else {
        buffer_printf(fix, "%s ", command);
        advice_append_file(fix, run ? run->origin : "TRACE");
        buffer_append_text(fix, "  # ");
    }
    buffer_append_text(fix, remark);
}

static void append_for_no_mapping(struct buffer *fix, const struct profile_run *run)
{
    bool lost = !run;
    for (size_t i = 0; run && i < run->losses.count; i++)
        lost |= run->losses.items[i].kind == TRC_LOSS_RECORDS;
    if (run && text_equal(run->facts.source, "ptrace")) {
        buffer_append_text(fix, append_rerun(fix, run, "--backend perf"));
        buffer_append_text(fix, "where permitted, since ptrace misses short-lived mappings");
    } else if (run && text_equal(run->facts.source, "perf.data")) {
        buffer_append_text(fix, "# record again, with a larger -m for perf record");
    } else if (lost) {
        buffer_append_text(fix, append_rerun(fix, run, "-F 100"));
        buffer_append_text(fix, "so that the collector keeps up with the records of mappings");
    } else {
        buffer_append_text(fix, "# none: the kernel reported no mapping at these addresses");
    }
}

static void append_for_runtime(struct buffer *fix, const struct code_runtime *runtime, uint32_t pid)
{
    buffer_printf(fix, "# record again, and give %s %s", runtime->name, runtime->for_names);
    if (runtime->for_callers)
        buffer_printf(fix, " %s", runtime->for_callers);
    if (!runtime->while_running)
        return;
    buffer_append_text(fix, "; or while it runs: ");
    buffer_printf(fix, runtime->while_running, pid);
}

static void append_fix(struct buffer *fix, const struct profile *profile,
                       const struct profile_module *module, enum unnamed_reason reason)
{
    const struct profile_run *run =
        module->run < profile->runs.count ? &profile->runs.items[module->run] : NULL;
    const struct code_runtime *runtime = runtime_of_module(profile, module);
    bool remote = run && advice_is_remote(run);
    const struct syms_header *header = best_header(module);
    if (header && header->flags & SYMS_LAYER_STORED) {
        AUTO_BUFFER struct buffer options = {0};
        buffer_append_text(&options, "--store ");
        advice_append_file(&options, header->names_from ? header->names_from : "DIR");
        buffer_append_text(fix, append_report(fix, run, buffer_text(&options)));
        buffer_append_text(fix, "or a copy of that folder");
    } else if (reason == REASON_NO_MAPPING) {
        append_for_no_mapping(fix, run);
    } else if (runtime && !explain_names_from(module)) {
        append_for_runtime(fix, runtime, module->pid);
    } else if (reason == REASON_GENERATED) {
        char options[32] = "--jit FILE";
        if (run && run->origin && module->pid)
            snprintf(options, sizeof options, "--jit FILE@%u", module->pid);
        buffer_append_text(fix, append_report(fix, run, options));
        buffer_append_text(fix, "FILE is a perf map, a jitdump or an ELF file");
    } else if (module->info.identity.tag == IDENTITY_NONE) {
        buffer_append_text(fix, append_rerun(fix, run, ""));
        buffer_append_text(fix, "as a user who can read ");
        advice_append_word(fix, module->plain_name);
    } else if (remote && (reason == REASON_KALLSYMS_HIDDEN || reason == REASON_NO_SNAPSHOT)) {
        buffer_append_text(fix, append_rerun(fix, run, ""));
        buffer_append_text(fix, reason == REASON_NO_SNAPSHOT ? "which takes a new snapshot there"
                                                             : "with a --via that runs as root");
    } else if (reason == REASON_KALLSYMS_HIDDEN) {
        append_snapshot(fix, run, "sudo gensyms -t",
                        "on the target, before it reboots, or give a vmlinux with -k");
    } else if (reason == REASON_NO_SNAPSHOT) {
        append_snapshot(fix, run, "gensyms -t", "on the target");
    } else if (module->info.kind == MODULE_KERNEL) {
        append_snapshot(fix, run, "gensyms -k VMLINUX -t",
                        "VMLINUX is the kernel that ran, or a copy of its kallsyms");
    } else {
        bool stripped = reason == REASON_STRIPPED;
        buffer_append_text(fix, append_report(fix, run, "-S DIR"));
        buffer_append_text(fix, stripped ? "DIR holds an unstripped " : "DIR holds the ");
        advice_append_word(fix, module->plain_name);
        buffer_append_text(fix, stripped ? " or its debug file" : " that ran, or its debug file");
        if (module->info.kind == MODULE_SHARED && module->info.identity.tag == IDENTITY_BUILD_ID)
            buffer_append_text(fix, "; or try --debuginfod");
    }
}

struct explanation explain_unnamed(const struct profile *profile, uint32_t index,
                                   struct string_pool *texts)
{
    const struct profile_module *module = &profile->modules.items[index];
    const struct syms_header *header = best_header(module);
    struct explanation explanation;
    if (index == PROFILE_NO_MAPPING)
        explanation = (struct explanation){REASON_NO_MAPPING,
                                           "the addresses lay in no mapping that the trace knows"};
    else if (module->info.kind == MODULE_GENERATED)
        explanation = (struct explanation){
            REASON_GENERATED, header && header->problem_text ? header->problem_text
                                                             : "no map names this generated code"};
    else
        explanation =
            header ? explain_layer(header) : explain_without_layers(profile, module, texts);
    AUTO_BUFFER struct buffer fix = {0};
    append_fix(&fix, profile, module, explanation.reason);
    explanation.fix = string_pool_intern(texts, buffer_text(&fix));
    return explanation;
}

static void warn_of_module(const struct profile *profile, uint32_t index, struct warnings *warnings)
{
    const struct profile_module *module = &profile->modules.items[index];
    vector_each (entry, &module->syms.layers) {
        const struct syms_header *header = syms_layer_header(entry->layer);
        for (size_t i = 0; i < header->warning_count; i++)
            warnings_add(warnings, "%s", header->warnings[i]);
        if (header->source > SYMS_SOURCE_FRAMES && header->names_from &&
            (header->flags & SYMS_LAYER_UNVERIFIED ||
             module->info.identity.tag == IDENTITY_UNVERIFIED))
            warnings_add(
                warnings,
                "the names of %s are unverified: nothing shows that %s is the file that ran",
                module->name, header->names_from);
    }
    if (module->info.kind == MODULE_GENERATED || explain_names_from(module))
        return;
    AUTO_STRING_POOL struct string_pool texts = {0};
    struct explanation explanation = explain_unnamed(profile, index, &texts);
    const struct syms_header *best = best_header(module);
    if (best && best->flags & SYMS_LAYER_STORED)
        warnings_add(warnings,
                     "some names are not in the snapshot but in the store %s; give it, or a copy, "
                     "with --store",
                     best->names_from ? best->names_from : "");
    else if (explanation.reason == REASON_IDENTITY_DIFFERS)
        warnings_add(warnings, "%s has no names, since its identity differs: %s", module->info.path,
                     explanation.detail);
}

void explain_warn(const struct profile *profile, struct warnings *warnings)
{
    for (uint32_t i = PROFILE_NO_MAPPING + 1; i < profile->modules.count; i++)
        warn_of_module(profile, i, warnings);
}
