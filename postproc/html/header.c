#include "postproc/html/header.h"

#include <math.h>
#include <time.h>

#include "common/base/text.h"
#include "postproc/advise/findings.h"
#include "postproc/export/stacks.h"
#include "postproc/html/verdicts.h"
#include "postproc/load/runs.h"
#include "postproc/profile/explain.h"
#include "postproc/profile/own_code.h"
#include "postproc/select/fold.h"
#include "postproc/select/heap.h"
#include "postproc/select/parallel.h"
#include "postproc/views/process_details.h"
#include "postproc/views/runs.h"

#define LISTED_VALUES_MAX 3

typedef const char *run_fact(const struct profile_run *run);

static const char *command_of(const struct profile_run *run)
{
    if (run->facts.command && *run->facts.command)
        return run->facts.command;
    return run->facts.flags & TRC_RUN_WHOLE_MACHINE ? "whole machine" : text_base_name(run->file);
}

static const char *host_of(const struct profile_run *run)
{
    return run->facts.host;
}

static const char *architecture_of(const struct profile_run *run)
{
    return run->facts.architecture;
}

static const char *kernel_of(const struct profile_run *run)
{
    return run->facts.kernel;
}

static const char *source_of(const struct profile_run *run)
{
    return run->facts.source;
}

static const char *stacks_of(const struct profile_run *run)
{
    if (run->facts.stacks == TRC_STACKS_NONE)
        return "not recorded";
    return run->facts.stacks == TRC_STACKS_FP ? "frame pointers" : "call frame information";
}

static const char *file_of(const struct profile_run *run)
{
    return text_base_name(run->file);
}

/* The runs' distinct values, as "a, b, c and 7 more". */
static char *list_fact(const struct profile *profile, run_fact *fact)
{
    AUTO_STRING_POOL struct string_pool values = {0};
    vector_each (run, &profile->runs)
        string_pool_add(&values, fact(run));
    struct buffer text = {0};
    for (size_t i = 0; i < MIN_OF(values.strings.count, LISTED_VALUES_MAX); i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", values.strings.items[i]);
    if (values.strings.count > LISTED_VALUES_MAX)
        buffer_printf(&text, " and %zu more", values.strings.count - LISTED_VALUES_MAX);
    return buffer_text(&text);
}

/* NULL when it is not known. */
static char *describe_start(const struct profile *profile)
{
    time_t start = profile->runs.count ? profile->runs.items[0].facts.start_unix_time / 1000000 : 0;
    struct tm parts;
    char text[64];
    if (!start || !gmtime_r(&start, &parts) || !strftime(text, sizeof text, "%F %R UTC", &parts))
        return NULL;
    return must_strdup(text);
}

/* Frees `value`, and passes over an empty one. */
static void append_fact(struct json *out, const char *label, char *value)
{
    if (value && *value) {
        json_array(out, NULL);
        json_text(out, NULL, label);
        json_text(out, NULL, value);
        json_end(out);
    }
    free(value);
}

static void append_facts(const struct catalog *catalog, const struct view_settings *settings,
                         struct json *out)
{
    const struct selection *selection = catalog->run.selection;
    const struct profile *profile = selection->profile;
    json_text(out, "title", profile->runs.count ? command_of(profile->runs.items) : "profile");
    json_array(out, "facts");
    append_fact(out, "Command", list_fact(profile, command_of));
    append_fact(out, "Started", describe_start(profile));
    append_fact(out, "Host", list_fact(profile, host_of));
    append_fact(out, "Architecture", list_fact(profile, architecture_of));
    append_fact(out, "Kernel", list_fact(profile, kernel_of));
    if (selection->numbered_ranks > 1)
        append_fact(out, "Ranks", must_format("%zu", selection->numbered_ranks));
    append_fact(out, "Sampled with", list_fact(profile, source_of));
    append_fact(out, "Call stacks", list_fact(profile, stacks_of));
    append_fact(out, "Trace", list_fact(profile, file_of));
    if (catalog->comparison)
        append_fact(out, "Base", list_fact(catalog->base.selection->profile, file_of));
    append_fact(out, "Filters", must_strdup(settings->filters));
    json_end(out);
}

static void append_events(const struct selection *selection, struct json *out)
{
    json_integer(out, "event", selection->sort_event);
    json_array(out, "events");
    for (size_t i = 0; i < selection->profile->events.count; i++) {
        const struct profile_event *event = &selection->profile->events.items[i];
        json_object(out, NULL);
        json_text(out, "name", event->name);
        json_text(out, "kind", event_kind_name(event->kind));
        json_text(out, "unit", event_unit_name(event->unit));
        json_flag(out, "userOnly", event->flags & TRC_EVENT_NO_KERNEL);
        json_integer(out, "samples", selection->events[i].total.samples);
        json_integer(out, "weight", selection->events[i].total.weight);
        json_integer(out, "lost", selection->events[i].lost);
        json_integer(out, "throttled", selection->events[i].throttled);
        json_end(out);
    }
    json_end(out);
}

static void append_module(struct json *out, const char *name, const char *file, const char *kind,
                          const char *names_from, const char *no_lines, struct explanation problem)
{
    json_object(out, NULL);
    json_text(out, "name", name);
    json_text(out, "file", file);
    json_text(out, "kind", kind);
    json_text(out, "names", names_from);
    json_text(out, "noLines", no_lines);
    json_text(out, "reason", unnamed_reason_name(problem.reason));
    json_text(out, "detail", problem.detail);
    json_text(out, "fix", problem.fix);
    json_end(out);
}

static void append_modules(const struct catalog *catalog, struct json *out)
{
    AUTO_FREE bool *has_unnamed = must_calloc(catalog->modules.count, sizeof *has_unnamed);
    vector_each (entry, &catalog->functions) {
        const struct profile *profile = entry->side->selection->profile;
        if (entry->index == PROFILE_NONE || profile->functions.items[entry->index].name)
            continue;
        uint32_t module = profile->functions.items[entry->index].module;
        has_unnamed[entry->side->modules[profile->modules.items[module].code]] = true;
    }
    json_array(out, "modules");
    append_module(out, NULL, NULL, "none", NULL, NULL, (struct explanation){0});
    for (size_t i = CATALOG_CUT + 1; i < catalog->modules.count; i++) {
        struct catalog_entry entry = catalog->modules.items[i];
        const struct profile_module *module =
            &entry.side->selection->profile->modules.items[entry.index];
        struct explanation problem = {0};
        if (has_unnamed[i])
            problem = explain_unnamed(entry.side->selection->profile, entry.index,
                                      entry.side->selection->texts);
        append_module(out, module->name, module->info.path, module_kind_name(module->info.kind),
                      explain_names_from(module),
                      explain_no_lines(entry.side->selection->profile, entry.index,
                                       entry.side->selection->texts),
                      problem);
    }
    json_end(out);
}

static void append_function(struct catalog *catalog, struct catalog_entry entry,
                            struct string_pool *short_names, struct json *out)
{
    const struct profile *profile = entry.side->selection->profile;
    const struct profile_function *function = &profile->functions.items[entry.index];
    AUTO_FREE char *lump = entry.lumped ? must_format("[unnamed code in %s]",
                                                      profile->modules.items[function->module].name)
                                        : NULL;
    const char *brief = function->name == function->short_name ? NULL : function->short_name;
    /* Each profile keeps its own names apart, but a base's may look like one of the run's. */
    if (entry.side == &catalog->run)
        string_pool_add(short_names, function->short_name);
    else if (brief && string_pool_find(short_names, brief))
        brief = NULL;
    json_object(out, NULL);
    json_text(out, "full", lump ? lump : function->name ? function->name : function->label);
    json_text(out, "short", brief);
    json_integer(out, "module", catalog_module(catalog, entry.side, function->module));
    json_integer(out, "path", lump ? -1 : catalog_path(catalog, function->path));
    json_flag(out, "inlined", function->symbol == PROFILE_NONE);
    json_flag(out, "unnamed", !function->name);
    json_flag(out, "lumped", lump);
    json_flag(out, "own", own_code_has_function(profile, entry.index));
    json_flag(out, "parallel", parallel_role_of(profile, entry.index) != PARALLEL_NONE);
    json_end(out);
}

static void append_functions(struct catalog *catalog, struct json *out)
{
    AUTO_STRING_POOL struct string_pool short_names = {0};
    json_array(out, "functions");
    json_object(out, NULL);
    json_text(out, "full", STACKS_CUT_LABEL);
    json_integer(out, "module", CATALOG_CUT);
    json_integer(out, "path", -1);
    json_end(out);
    for (size_t i = CATALOG_CUT + 1; i < catalog->functions.count; i++)
        append_function(catalog, catalog->functions.items[i], &short_names, out);
    json_end(out);
}

/* Those that the filters left out keep their arguments to themselves. */
static void append_processes(const struct selection *selection, bool kept, struct json *out)
{
    const struct profile *profile = selection->profile;
    AUTO_TABLE struct table table = table_for(profile);
    AUTO_MAP struct map rows = {0};
    vector_each (group, &selection->groups) {
        uint32_t process = profile->threads.items[group->owner.thread].process;
        size_t count = table_row_count(&table);
        if (kept && map_intern(&rows, process, 0, count) == count)
            table_add_row(&table, process, NULL, NULL);
    }
    process_details_add(selection, &table);
    size_t arguments = table_find_column(&table, "arguments");
    size_t status = table_find_column(&table, "exit"), telling = table.columns.count - 1;

    json_array(out, "processes");
    for (size_t i = 0; kept && i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        uint32_t row = map_get(&rows, i, 0);
        json_object(out, NULL);
        json_text(out, "command", process->facts.command);
        json_integer(out, "pid", process->facts.pid);
        json_integer(out, "parent", process->facts.parent_pid);
        json_integer(out, "run", process->run);
        if (row != MAP_NONE) {
            const union cell *ended = table_cell(&table, row, status);
            json_text(out, "arguments", table_text(&table, row, arguments));
            json_text(out, "telling", table_text(&table, row, telling));
            json_integer(out, "exit", ended ? ended->integer : -1);
        }
        json_end(out);
    }
    json_end(out);
}

static void append_cpu_time(struct cpu_time cpu, struct json *out)
{
    if (isnan(cpu.used) || cpu.used <= 0)
        return;
    json_object(out, "cpu");
    json_number(out, "used", cpu.used);
    json_number(out, "sampled", isnan(cpu.sampled) ? -1 : cpu.sampled);
    json_number(out, "usualGap", cpu.usual_gap);
    json_end(out);
}

static void append_threads(const struct selection *selection, bool kept, struct json *out)
{
    const struct profile *profile = selection->profile;
    json_array(out, "threads");
    for (size_t i = 0; kept && i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        uint32_t rank = selection_rank_of(selection, i);
        json_object(out, NULL);
        json_text(out, "name", thread->name);
        json_integer(out, "process", thread->process);
        json_integer(out, "tid", thread->tid);
        json_integer(out, "rank", rank < selection->numbered_ranks ? (int64_t)rank : -1);
        json_end(out);
    }
    json_end(out);
}

static void append_ranks(const struct selection *selection, struct json *out)
{
    json_array(out, "ranks");
    for (size_t i = 0; i < selection->numbered_ranks; i++) {
        json_object(out, NULL);
        json_integer(out, "rank", selection->ranks.items[i].number);
        json_text(out, "host", selection->ranks.items[i].host);
        json_end(out);
    }
    json_end(out);
    AUTO_WARNINGS struct warnings missing = {0};
    runs_warn_of_missing_ranks(selection->profile, &missing);
    json_texts(out, "missingRanks", &missing.texts.strings);
}

/* Ranks are runs too, but of one moment. */
static void append_runs(const struct selection *selection, struct json *out)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE uint32_t *order = runs_in_order(profile);
    AUTO_ARENA struct arena arena = {0};
    json_array(out, "runs");
    for (size_t i = 0; selection->numbered_ranks < 2 && i < profile->runs.count; i++) {
        const struct profile_run *run = &profile->runs.items[order[i]];
        json_object(out, NULL);
        json_integer(out, "index", order[i]);
        json_text(out, "date", runs_date(run->facts.start_unix_time, 0, &arena));
        json_text(out, "host", run->facts.host);
        json_text(out, "file", file_of(run));
        json_texts(out, "tags", runs_tags(run, &arena));
        json_end(out);
    }
    json_end(out);
}

static void append_memory(const struct selection *selection, struct json *out)
{
    struct heap_history history = heap_history_of(selection);
    if (!history.run || profile_event_of_kind(selection->profile, EVENT_KIND_HEAP) == PROFILE_NONE)
        return;
    json_object(out, "memory");
    json_number(out, "step", history.step);
    for (int is_heap = 0; is_heap < 2; is_heap++) {
        json_array(out, is_heap ? "heap" : "resident");
        for (size_t i = 0; i < history.count; i++)
            json_number(out, NULL, (double)(is_heap ? history.heap : history.resident)[i]);
        json_end(out);
    }
    json_end(out);
}

static void append_advice(struct catalog *catalog, const struct view_settings *settings,
                          struct json *out)
{
    AUTO_FINDINGS struct findings findings = findings_of(catalog->run.selection, settings);
    json_array(out, "advice");
    vector_each (finding, &findings.all) {
        uint32_t function = finding->function == PROFILE_NONE
                                ? PROFILE_NONE
                                : catalog->run.functions[finding->function];
        bool is_in_it =
            function != PROFILE_NONE &&
            finding->name ==
                catalog->run.selection->profile->functions.items[finding->function].name;
        json_object(out, NULL);
        json_number(out, "percent", finding->percent);
        json_text(out, "headline", finding->headline);
        json_text(out, "place", finding_place(&findings, finding));
        json_text(out, "evidence", finding->evidence);
        json_text(out, "remedy", finding->remedy);
        json_integer(out, "fn", function == PROFILE_NONE ? -1 : (int64_t)function);
        json_integer(out, "line", is_in_it ? finding->line : 0);
        json_end(out);
    }
    json_end(out);
}

/* In microseconds: the run, or what --time keeps of it. */
static uint64_t selected_time(const struct profile *profile, const struct view_settings *settings)
{
    uint64_t end = stacks_elapsed(profile);
    end = MIN_OF(end, settings->until);
    return end - MIN_OF(end, settings->from);
}

void header_append(struct catalog *catalog, const struct rows *rows,
                   const struct view_settings *settings, struct json *out)
{
    const struct selection *selection = catalog->run.selection;
    append_facts(catalog, settings, out);
    append_events(selection, out);
    json_flag(out, "hasStacks", selection->profile->has_stacks);
    json_number(out, "elapsed", (double)selected_time(selection->profile, settings) / 1e6);
    json_integer(out, "tick", rows->tick);
    json_integer(out, "ticks", rows->ticks);
    json_flag(out, "fullNames", !selection->profile->naming.short_labels);
    json_flag(out, "foldedByTprof", fold_is_wanted(&selection->query));
    json_flag(out, "onlyOwnCode", selection->query.own_code);
    if (catalog->comparison)
        verdicts_append(catalog, settings, out);
    append_modules(catalog, out);
    append_functions(catalog, out);
    append_cpu_time(selection->cpu, out);
    append_processes(selection, rows->has_threads, out);
    append_threads(selection, rows->has_threads, out);
    append_ranks(selection, out);
    append_runs(selection, out);
    append_memory(selection, out);
    append_advice(catalog, settings, out);
    json_texts(out, "paths", &catalog->paths.strings);
    json_texts(out, "warnings", &selection->warnings->texts.strings);
}
