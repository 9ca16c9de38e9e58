#include "gensyms/snapshot.h"

#include <sys/time.h>

#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "gensyms/layer/layers.h"
#include "gensyms/output/destination.h"
#include "gensyms/plan/from_files.h"
#include "gensyms/plan/from_kernel.h"
#include "gensyms/plan/from_processes.h"
#include "gensyms/plan/from_traces.h"

/* Such a module belongs to no run, so it answers --lookup and names no sample. */
static void add_unattached_code(const struct options *options, struct plan *plan)
{
    static const uint8_t no_run[RUN_ID_SIZE];
    struct module_info info = {identity_generated(no_run, 0), MODULE_GENERATED, "[generated]"};
    plan_add(plan, &info)->everything = true;
    if (!options->quiet)
        report_warning("without -t, the names of --jit serve only tprof --lookup");
}

static struct error *add_build(const struct search *search, struct plan *plan)
{
    AUTO_VECTOR string_vector paths = {0};
    vector_each (file, &search->index.files)
        if (file->build_key || file->needs_content)
            vector_push(&paths, file->path);
    plan_from_files(plan, &paths);
    return plan->modules.count || search->named.count
               ? NULL
               : error_new("-S: there is no program or library under %s",
                           search->folders->items[0]);
}

static struct error *make_plan(const struct options *options, const struct search *search,
                               struct plan *plan)
{
    bool traced = options->traces.count != 0;
    bool loaded = !options->only_named && (!traced || options->pids.count);
    TRY(plan_from_traces(plan, &options->traces));
    if (loaded)
        TRY(plan_from_processes(plan, &options->pids));
    if (!traced && !loaded && options->store && search->folders->count)
        TRY(add_build(search, plan));
    if (!traced) {
        vector_each (copy, &search->kallsyms)
            plan_from_kallsyms(plan, &copy->table);
        if (options->running_kernel || (loaded && !search->kallsyms.count))
            plan_from_running_kernel(plan);
        if (options->jits.count)
            add_unattached_code(options, plan);
    }
    plan_finish(plan);
    return NULL;
}

static uint64_t now(void)
{
    struct timeval time;
    gettimeofday(&time, NULL);
    return (uint64_t)time.tv_sec * 1000000 + time.tv_usec;
}

/* Returns how many stay unnamed. */
static size_t report_unnamed(const struct options *options, const struct layers *layers,
                             const struct map *named_before)
{
    size_t count = 0;
    vector_each (unnamed, &layers->unnamed) {
        bool known = map_get(named_before, (uintptr_t)unnamed->module, 0) != MAP_NONE;
        const char *path = unnamed->module->info.path;
        if (unnamed->surprising || (!known && !options->quiet))
            report_warning("no %snames for %s: %s", known ? "new " : "", path, unnamed->text);
        count += !known;
    }
    return count;
}

static void report_summary(const char *path, size_t modules, size_t unnamed, size_t size)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%zu module%s", modules, modules == 1 ? "" : "s");
    if (unnamed)
        buffer_printf(&text, " (%zu without names)", unnamed);
    buffer_append_text(&text, ", ");
    text_append_size(&text, size);
    report_note("%s in %s", buffer_text(&text), path);
}

static void report_store(const char *store, const struct layers *layers)
{
    AUTO_BUFFER struct buffer size = {0};
    text_append_size(&size, layers->stored_size);
    report_note("%zu module%s (%s) added to the store %s, which had %zu already",
                layers->added_count, layers->added_count == 1 ? "" : "s", buffer_text(&size), store,
                layers->stored_count - layers->added_count);
}

struct error *snapshot_take(const struct options *options)
{
    CLEANUP(search_free) struct search search = {0};
    CLEANUP(plan_free) struct plan plan = {0};
    CLEANUP(destination_close) struct destination destination = {0};
    bool only_store = options_only_store(options);
    if (!only_store)
        TRY(destination_choose(options, &destination));
    if (options->store)
        TRY(error_wrap(output_make_folders(options->store), "--store"));
    if (options->store && !input_is_directory(options->store))
        return error_new("--store: %s is not a folder", options->store);
    TRY(search_open(options, &search));
    TRY(make_plan(options, &search, &plan));

    struct layer_context context = {options, &search, now()};
    CLEANUP(layers_free) struct layers layers = {0};
    TRY(layers_make(&context, &plan, &layers));

    AUTO_MAP struct map named_before = {0};
    size_t size = 0;
    if (!only_store)
        TRY(destination_write(&destination, options, &plan, buffer_bytes(&layers.encoded),
                              &named_before, &size));
    size_t unnamed = report_unnamed(options, &layers, &named_before);
    if (!options->quiet && options->store)
        report_store(options->store, &layers);
    if (!options->quiet && !only_store && !destination.file.stream)
        report_summary(destination.path, layers.module_count, unnamed, size);
    return NULL;
}
