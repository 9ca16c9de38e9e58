#include "gensyms/layer/layers.h"

#include "common/base/parallel.h"
#include "common/base/report.h"
#include "common/target/kernel.h"
#include "gensyms/layer/carried_layer.h"
#include "gensyms/layer/fetch.h"
#include "gensyms/layer/file_layer.h"
#include "gensyms/layer/generated_layer.h"
#include "gensyms/layer/interpreted_layer.h"
#include "gensyms/layer/kallsyms_layer.h"
#include "gensyms/layer/stock.h"

struct work {
    const struct layer_context *context;
    struct plan *plan;
    struct layers *layers;
    given_map_vector maps;
    size_t first;                              /* the modules before it are done */
    VECTOR(struct outcome) outcomes, kallsyms; /* by module */
    u64_vector order;                          /* indexes of modules, in the low halves */
    bool reads_kallsyms, has_own_traces;
    struct map used; /* the search's named files that are some module */
    struct string_pool reported;
    struct progress progress;
};

static void work_free(struct work *work)
{
    vector_each (outcome, &work->outcomes)
        outcome_free(outcome);
    vector_each (outcome, &work->kallsyms)
        outcome_free(outcome);
    vector_free(&work->outcomes);
    vector_free(&work->kallsyms);
    vector_free(&work->order);
    given_maps_free(&work->maps);
    map_free(&work->used);
    string_pool_free(&work->reported);
}

void layers_free(struct layers *layers)
{
    buffer_free(&layers->encoded);
    vector_free(&layers->unnamed);
    arena_free(&layers->arena);
}

/* Job 0 is kallsyms, which the kernel is slow to write, so that the files are read meanwhile. */
static void run_job(void *context, size_t job, unsigned worker)
{
    (void)worker;
    struct work *work = context;
    if (job == 0) {
        if (work->reads_kallsyms)
            kallsyms_layers_make(work->context, work->plan, work->kallsyms.items);
        return;
    }
    uint32_t index = (uint32_t)work->order.items[job - 1];
    const struct wanted_module *module = work->plan->modules.items[index];
    if (module->info.kind == MODULE_GENERATED)
        generated_layers_make(work->context, work->plan, &work->maps, module,
                              &work->outcomes.items[index]);
    else if (module->info.kind == MODULE_INTERPRETED)
        interpreted_layer_make(work->context, module, &work->outcomes.items[index]);
    else if (!module->served_by)
        file_layer_make(work->context, module, &work->outcomes.items[index]);
    if (module->info.identity.tag != IDENTITY_GENERATED)
        carried_layer_make(work->context, module, &work->outcomes.items[index]);
    progress_step(&work->progress);
}

/* The largest first, so that no thread starts a long job when the others are nearly done. */
static void order_jobs(struct work *work)
{
    work->order.count = 0;
    for (size_t i = work->first; i < work->plan->modules.count; i++) {
        const struct module_info *info = &work->plan->modules.items[i]->info;
        uint64_t size = 0;
        for (size_t segment = 0; segment < info->segment_count; segment++)
            size += info->segments[segment].size;
        vector_push(&work->order, map_pair(UINT32_MAX - MIN_OF(size, UINT32_MAX), i));
    }
    vector_sort(&work->order, compare_u64);
}

static void warn_once(struct work *work, const char *text)
{
    if (!string_pool_find(&work->reported, text))
        report_warning("%s", text);
    string_pool_add(&work->reported, text);
}

static void take_outcome(struct work *work, struct outcome *outcome)
{
    vector_each (warning, &outcome->warnings.strings)
        warn_once(work, *warning);
    vector_each (named, &outcome->named)
        map_intern(&work->used, *named, 0, 0);
    buffer_append(&work->layers->encoded, outcome->layers.data, outcome->layers.size);
    buffer_free(&outcome->layers);
    work->layers->stored_size += outcome->stored_size;
}

static void add_problem(struct work *work, const struct wanted_module *module,
                        struct outcome *outcome)
{
    struct layers *layers = work->layers;
    const char *text = arena_string(&layers->arena, buffer_text(&outcome->problem_text));
    if (outcome->problem != SYMS_PROBLEM_GENERATED)
        vector_push(&layers->unnamed, (struct unnamed_module){module, text, outcome->surprising});
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    outcome_start_layer(work->context, module, &builder);
    builder.header.problem = outcome->problem;
    builder.header.problem_text = builder.header.lines_problem = text;
    if (module->info.identity.tag != IDENTITY_NONE)
        syms_encode_layer(&builder, &layers->encoded);
}

/*
 * In a job, every node runs gensyms over all the traces. Each leaves the other nodes' kernels and
 * generated code to them, or else it would report, and store, one failure for every other node.
 */
static bool is_left_to_its_host(const struct work *work, const struct wanted_module *module)
{
    return work->has_own_traces && module_is_addressed(module->info.kind) &&
           !layer_is_from_here(work->context, module);
}

static struct error *finish_module(struct work *work, size_t index)
{
    struct wanted_module *module = work->plan->modules.items[index];
    struct outcome *own = &work->outcomes.items[index], *kallsyms = &work->kallsyms.items[index];
    TRY(TAKE(own->error));
    TRY(TAKE(kallsyms->error));
    module->has_file_layer =
        outcome_has_names(own) || (module->served_by && module->served_by->has_file_layer);
    bool named = module->has_file_layer || outcome_has_names(kallsyms);
    if (own->is_stored || kallsyms->is_stored) {
        stock_add_pointer(work->context, module, &work->layers->encoded);
        work->layers->stored_count++;
        work->layers->added_count += own->stored_size || kallsyms->stored_size;
    }
    take_outcome(work, own);
    take_outcome(work, kallsyms);

    struct outcome *both[] = {kallsyms, own};
    CLEANUP(outcome_free) struct outcome failure = {0};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        if (!both[i]->problem || (named && !both[i]->surprising))
            continue;
        outcome_fail(&failure, both[i]->problem, "%s", buffer_text(&both[i]->problem_text));
        failure.surprising |= both[i]->surprising;
    }
    if (!failure.surprising && is_left_to_its_host(work, module))
        failure.problem = SYMS_PROBLEM_NONE;
    if (failure.problem && named)
        report_warning("%s: %s", module->info.path, buffer_text(&failure.problem_text));
    else if (failure.problem)
        add_problem(work, module, &failure);
    work->layers->module_count += named || failure.problem;
    return NULL;
}

static void take_stock(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct work *work = context;
    stock_take(work->context->options, work->plan->modules.items[work->first + index]);
}

static struct error *run_round(struct work *work)
{
    size_t count = work->plan->modules.count;
    if (work->context->options->store)
        parallel_for(count - work->first, parallel_workers(), take_stock, work);
    if (work->context->search->servers && !work->first)
        fetch_missing_files(work->context, work->plan);
    vector_resize(&work->outcomes, count);
    vector_resize(&work->kallsyms, count);
    order_jobs(work);
    progress_start(&work->progress, "reading modules", work->order.count);
    parallel_for(work->order.count + 1, parallel_workers(), run_job, work);
    progress_finish(&work->progress);
    for (; work->first < count; work->first++)
        TRY(finish_module(work, work->first));
    work->reads_kallsyms = false;
    return NULL;
}

static bool is_used(const struct work *work, const struct named_file *file)
{
    return map_get(&work->used, file - work->context->search->named.items, 0) != MAP_NONE;
}

static void add_named_file(struct plan *plan, const struct named_file *file)
{
    struct module_info info = file->image.module;
    AUTO_FREE char *path = realpath(file->path, NULL);
    info.path = path ? path : file->path;
    if (file->is_kernel || file->image.debug_only)
        info.segment_count = 0;
    if (file->is_kernel) {
        const struct identity *own = &file->image.module.identity;
        info.identity = identity_make(IDENTITY_KERNEL, own->bytes,
                                      own->tag == IDENTITY_BUILD_ID ? own->size : 0);
        info.identity.load_address = file->kernel_anchor;
        info.kind = MODULE_KERNEL;
        info.path = KERNEL_MODULE_PATH;
    }
    plan_add(plan, &info)->everything = true;
}

/* Why the file cannot be a module by itself, or NULL. */
static const char *needs_module(const struct work *work, const struct named_file *file)
{
    if (file->is_kernel && work->context->options->traces.count)
        return "no sample is in that kernel";
    if (file->image.type == ET_REL)
        return "a relocatable file has addresses only as a kernel module that a trace names";
    if (file->image.module.identity.tag == IDENTITY_NONE)
        return "a debug file without a build id is known only through its program's debuglink";
    return NULL;
}

struct error *layers_make(const struct layer_context *context, struct plan *plan,
                          struct layers *layers)
{
    CLEANUP(work_free) struct work work = {context, plan, layers, .reads_kallsyms = true};
    vector_each (module, &plan->modules)
        work.has_own_traces |= (*module)->origin && layer_is_from_here(context, *module);
    TRY(given_maps_read(context->options, plan, &work.maps));
    syms_encode_start(&layers->encoded);
    TRY(run_round(&work));
    vector_each (file, &context->search->named)
        if (!is_used(&work, file) && !needs_module(&work, file))
            add_named_file(plan, file);
    TRY(run_round(&work));
    vector_each (file, &context->search->named)
        if (!is_used(&work, file) && needs_module(&work, file))
            report_warning("%s is not used: %s", file->path, needs_module(&work, file));
    syms_encode_end(&layers->encoded);
    return NULL;
}
