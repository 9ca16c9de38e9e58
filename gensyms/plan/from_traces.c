#include "gensyms/plan/from_traces.h"

#include "common/base/input_file.h"
#include "common/base/parallel.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "formats/trc/reader.h"
#include "formats/trc/wait.h"
#include "gensyms/jit/jit.h"

#define TRACES_A_WORKER 8
/* Of one trace together, so that a small file cannot ask for any amount of memory. */
#define ATTACHED_BYTES_MAX JIT_FILE_MAX

/* One trace, read into a plan of its own so that several can be read at once. */
struct trace {
    const char *path;
    uint32_t owner;
    struct plan plan;
    struct error *error;
    string_vector warnings;

    struct origin *origin;
    uint8_t run_id[RUN_ID_SIZE];
    VECTOR(struct wanted_module *) generated; /* by the trace's index of the process */
    VECTOR(struct wanted_module *) modules;   /* by the trace's index */
    size_t locations_seen, label_sets_seen, attached_bytes;
    bool ran_generated;
};

static struct error *on_segment(void *context, const struct trc_segment *segment)
{
    struct trace *trace = context;
    struct arena *arena = &trace->plan.arena;
    const struct trc_run *run = segment->run;
    trace->generated.count = trace->label_sets_seen = 0;
    memcpy(trace->run_id, run->id, RUN_ID_SIZE);
    if (segment->reset)
        trace->modules.count = trace->locations_seen = 0;
    if (!segment->starts_run && trace->origin)
        return NULL;
    trace->origin = arena_alloc(arena, 1, sizeof *trace->origin);
    *trace->origin = (struct origin){
        .trace = trace->path,
        .host = arena_string(arena, run->host),
        .release = arena_string(arena, run->kernel),
        .boot_id = arena_string(arena, run->boot_id),
        .owner = trace->owner,
        .monotonic = run->clock == TRC_CLOCK_MONOTONIC,
        .start_time = run->start_time,
        .start_unix_time = run->start_unix_time,
    };
    return NULL;
}

static void add_modules(struct trace *trace, const struct trc_batch *batch)
{
    while (trace->modules.count < batch->tables->modules.count) {
        struct wanted_module *module =
            plan_add(&trace->plan, &batch->tables->modules.items[trace->modules.count]);
        if (!module->origin)
            module->origin = trace->origin;
        trace->ran_generated |= module->info.kind == MODULE_GENERATED;
        module->no_code |= (batch->run->flags & TRC_RUN_NO_CODE) != 0;
        vector_push(&trace->modules, module);
    }
}

static void add_processes(struct trace *trace, const struct trc_batch *batch)
{
    while (trace->generated.count < batch->tables->processes.count) {
        const struct trc_process *process = &batch->tables->processes.items[trace->generated.count];
        struct identity identity = identity_generated(batch->run->id, process->serial);
        struct wanted_module *generated = plan_module(&trace->plan, &identity);
        generated->pid = process->pid;
        generated->inner_pid = process->inner_pid;
        generated->jit.parent_pid = process->parent_pid;
        vector_push(&trace->generated, generated);
    }
    for (size_t i = 0; trace->ran_generated && i < batch->count; i++) {
        uint32_t process = batch->tables->threads.items[batch->thread[i]].process;
        trace->generated.items[process]->jit.last_sample = batch->time[i];
    }
}

static void add_locations(struct trace *trace, const struct trc_tables *tables)
{
    for (; trace->locations_seen < tables->locations.count; trace->locations_seen++) {
        const struct trc_location *location = &tables->locations.items[trace->locations_seen];
        if (location->mapping == TRC_NO_MAPPING)
            continue;
        u64_vector *offsets =
            &trace->modules.items[tables->mappings.items[location->mapping].module]->offsets;
        /* Each segment defines its locations anew. */
        if (offsets->count == offsets->capacity) {
            u64_vector_sort_unique(offsets);
            vector_reserve(offsets, offsets->count + 1);
        }
        vector_push(offsets, location->offset - location->is_return);
    }
}

static void add_variables(struct trace *trace, const struct trc_tables *tables)
{
    for (; trace->label_sets_seen < tables->label_sets.count; trace->label_sets_seen++) {
        const char *label =
            trc_label_of(tables->label_sets.items[trace->label_sets_seen], TRC_LABEL_VARIABLE);
        uint64_t address;
        for (size_t i = 0; label && i < trace->modules.count; i++)
            if (trc_variable_of(label, &trace->modules.items[i]->info.identity, &address))
                vector_push(&trace->modules.items[i]->variables, address);
    }
}

static void count_samples(struct trace *trace, const struct trc_batch *batch)
{
    const struct trc_tables *tables = batch->tables;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t location = tables->stacks.items[batch->stack[i]].location;
        uint32_t mapping = tables->locations.items[location].mapping;
        if (mapping != TRC_NO_MAPPING)
            trace->modules.items[tables->mappings.items[mapping].module]->samples +=
                batch->samples[i];
    }
}

static struct error *on_batch(void *context, const struct trc_batch *batch)
{
    struct trace *trace = context;
    add_modules(trace, batch);
    add_processes(trace, batch);
    add_locations(trace, batch->tables);
    add_variables(trace, batch->tables);
    count_samples(trace, batch);
    if (batch->count)
        trace->origin->end_time = MAX_OF(trace->origin->end_time, batch->time[batch->count - 1]);
    return NULL;
}

static void on_fact(void *context, const struct trc_fact *fact)
{
    struct trace *trace = context;
    if (!text_starts_with(fact->key, "jit."))
        return;
    struct identity identity = identity_generated(trace->run_id, fact->process);
    jit_facts_take(&plan_module(&trace->plan, &identity)->jit, fact);
}

static void on_end(void *context, const struct trc_end *end)
{
    struct trace *trace = context;
    if (trace->origin)
        trace->origin->end_time = MAX_OF(trace->origin->end_time, end->time);
}

static void on_warning(void *context, const char *text)
{
    struct trace *trace = context;
    trace->plan.incomplete = true;
    vector_push(&trace->warnings, arena_string(&trace->plan.arena, text));
}

static struct attachment *attachment_for(struct trace *trace, const struct trc_file *file)
{
    struct wanted_module *module = plan_module(&trace->plan, &file->module);
    for (size_t i = module->attachments.count; file->offset && i > 0; i--) {
        struct attachment *attachment = &module->attachments.items[i - 1];
        if (attachment->kind == file->kind && strcmp(attachment->path, file->path) == 0)
            return attachment;
    }
    vector_push(&module->attachments,
                (struct attachment){file->kind, arena_string(&trace->plan.arena, file->path)});
    return vector_last(&module->attachments);
}

static struct error *on_file(void *context, const struct trc_file *file)
{
    struct trace *trace = context;
    struct attachment *attachment = attachment_for(trace, file);
    if (attachment->broken)
        return NULL;
    bool fits = file->bytes.size <= ATTACHED_BYTES_MAX - trace->attached_bytes;
    if (file->offset != attachment->contents.size || !fits) {
        AUTO_FREE char *text = must_format("%s: its copy of %s is %s", trace->path, file->path,
                                           fits ? "incomplete" : "too large to read whole");
        on_warning(trace, text);
        attachment->broken = true;
        return NULL;
    }
    trace->attached_bytes += file->bytes.size;
    buffer_append(&attachment->contents, file->bytes.data, file->bytes.size);
    jit_steps_add(&attachment->steps, attachment->contents.size, file->growth);
    return NULL;
}

static struct error *read_trace(struct trc_reader *reader, struct trace *trace)
{
    AUTO_CLOSE int fd = -1;
    TRY(input_open_stream(trace->path, &fd));
    struct stat status;
    trace->owner = fstat(fd, &status) == 0 ? status.st_uid : 0;
    if (strcmp(trace->path, "-") == 0)
        trace->path = "standard input";
    struct trc_visitor visitor = {.context = trace,
                                  .segment = on_segment,
                                  .batch = on_batch,
                                  .file = on_file,
                                  .end = on_end,
                                  .warning = on_warning,
                                  .fact = on_fact};
    return trc_read(reader, fd, trace->path, &visitor);
}

struct group {
    struct trace *traces;
    VECTOR(struct trc_reader *) readers;
    struct progress progress;
};

static void read_job(void *context, size_t index, unsigned worker)
{
    struct group *group = context;
    struct trace *trace = &group->traces[index];
    if (!group->readers.items[worker])
        group->readers.items[worker] = trc_reader_new();
    trace->error = read_trace(group->readers.items[worker], trace);
    progress_step(&group->progress);
}

static struct error *finish_trace(struct plan *plan, struct trace *trace)
{
    vector_each (warning, &trace->warnings)
        report_warning("%s", *warning);
    trace->plan.incomplete |= trace->error != NULL;
    plan_absorb(plan, &trace->plan);
    plan_free(&trace->plan);
    vector_free(&trace->warnings);
    vector_free(&trace->modules);
    vector_free(&trace->generated);
    return trace->error;
}

/* Returns how many could be read. The others are reported. */
static size_t read_folder(struct plan *plan, const string_vector *paths)
{
    unsigned workers = parallel_workers();
    size_t step = (size_t)workers * TRACES_A_WORKER, read = 0;
    struct group group = {.traces = must_calloc(step, sizeof *group.traces)};
    vector_resize(&group.readers, workers);
    progress_start(&group.progress, "reading traces", paths->count);
    for (size_t first = 0; first < paths->count; first += step) {
        size_t count = MIN_OF(step, paths->count - first);
        for (size_t i = 0; i < count; i++)
            group.traces[i] = (struct trace){.path = paths->items[first + i]};
        parallel_for(count, workers, read_job, &group);
        for (size_t i = 0; i < count; i++) {
            AUTO(error) struct error *error = finish_trace(plan, &group.traces[i]);
            if (error)
                report_warning("%s", error->message);
            read += !error;
        }
    }
    progress_finish(&group.progress);
    vector_each (reader, &group.readers)
        if (*reader)
            trc_reader_free(*reader);
    vector_free(&group.readers);
    free(group.traces);
    return read;
}

static struct error *add_folder(struct plan *plan, const char *folder)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector paths = {0};
    TRY(input_list_directory(folder, ".trc", &arena, &paths));
    if (!paths.count)
        return error_new("%s holds no .trc file", folder);
    if (!read_folder(plan, &paths))
        return error_new("no trace in %s can be read", folder);
    return NULL;
}

struct error *plan_from_traces(struct plan *plan, const string_vector *sources)
{
    AUTO(trc_reader) struct trc_reader *reader = trc_reader_new();
    vector_each (source, sources) {
        if (input_is_directory(*source)) {
            TRY(add_folder(plan, *source));
            continue;
        }
        struct trace trace = {.path = *source};
        trace.error = read_trace(reader, &trace);
        TRY(finish_trace(plan, &trace));
    }
    return NULL;
}
