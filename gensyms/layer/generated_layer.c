#include "gensyms/layer/generated_layer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "common/base/input_file.h"
#include "common/base/report.h"
#include "gensyms/jit/jit.h"

/* File times come from a coarser clock than the start of a run. */
#define FILE_TIME_SLACK 1000000

static bool is_for(uint32_t pid, const struct wanted_module *module)
{
    return !pid || !module->origin || pid == module->pid || pid == module->inner_pid;
}

static bool has_process(const struct plan *plan, uint32_t pid)
{
    vector_each (module, &plan->modules)
        if ((*module)->info.kind == MODULE_GENERATED && is_for(pid, *module))
            return true;
    return false;
}

struct error *given_maps_read(const struct options *options, const struct plan *plan,
                              given_map_vector *maps)
{
    vector_each (option, &options->jits) {
        AUTO_CLOSE int fd = -1;
        TRY(input_open_stream(option->path, &fd));
        vector_push(maps, (struct given_map){option->path, option->pid});
        struct given_map *map = vector_last(maps);
        TRY(error_wrap(input_read_all(fd, JIT_FILE_MAX, &map->contents), "%s", map->path));
        uint32_t writer = jit_writer_pid(buffer_bytes(&map->contents));
        if (!map->pid && has_process(plan, writer))
            map->pid = writer;
        if (has_process(plan, map->pid))
            continue;
        if (map->pid)
            report_warning("%s is not used: process %u has no samples in generated code", map->path,
                           map->pid);
        else
            report_warning("%s is not used: there are no samples in generated code", map->path);
    }
    return NULL;
}

void given_maps_free(given_map_vector *maps)
{
    vector_each (map, maps)
        buffer_free(&map->contents);
    vector_free(maps);
}

/* A file that names the process's code. */
struct source {
    const char *path;
    struct bytes contents;
    const jit_step_vector *steps;
    size_t writer; /* an index into the process's images */
    uint64_t broken_at;
};

/* What the files of one image say. */
struct generation {
    struct jit_claims earlier, later;
    uint64_t until;
};

struct job {
    const struct layer_context *context;
    const struct plan *plan;
    const struct wanted_module *module;
    struct outcome *outcome;
    VECTOR(struct source) sources;
    struct buffer left_map;
    char left_path[32];
    VECTOR(struct generation) generations;
    const char *cause; /* of the first generation's `until` */
    bool has_gaps;
};

static void job_free(struct job *job)
{
    vector_each (generation, &job->generations) {
        jit_claims_free(&generation->earlier);
        jit_claims_free(&generation->later);
    }
    vector_free(&job->generations);
    vector_free(&job->sources);
    buffer_free(&job->left_map);
}

static struct jit_request request_for(const struct job *job, const struct source *source)
{
    const struct wanted_module *module = job->module;
    const struct origin *origin =
        module->origin ? module->origin : &(struct origin){.monotonic = true};
    return (struct jit_request){
        .path = source->path,
        .contents = source->contents,
        .monotonic = origin->monotonic,
        .start_time = origin->start_time,
        .end_time = origin->end_time,
        .steps = source->steps,
        .process = &module->jit,
        .writer = source->writer,
    };
}

static bool ends_early(const struct job *job)
{
    uint64_t until = job->generations.count ? job->generations.items[0].until : 0;
    return until && until <= job->module->jit.last_sample;
}

static const char *describe_end(const struct job *job, struct arena *arena)
{
    uint64_t until = job->generations.items[0].until, start = job->module->origin->start_time;
    return arena_format(arena, "the generated code of process %u has no names after %.2f s: %s",
                        job->module->pid, (double)(until - MIN_OF(until, start)) / 1e6, job->cause);
}

static void explain(const struct job *job, const char *path, struct syms_builder *builder)
{
    const char **text = &builder->header.problem_text;
    builder->header.problem = SYMS_PROBLEM_GENERATED;
    *text = arena_format(&builder->arena, "%s does not name these addresses%s", path,
                         job->has_gaps ? ", or gave them a new name at about the time of the "
                                         "samples and has no times to say when"
                                       : "");
    if (!ends_early(job))
        return;
    const char *end = describe_end(job, &builder->arena);
    *text = arena_format(&builder->arena, "%s; before that, %s", end, *text);
    syms_builder_warn(builder, "%s", end);
}

static struct error *add_layer(struct job *job, struct jit_request *request,
                               enum syms_source source)
{
    const struct wanted_module *module = job->module;
    request->full = layer_wants_everything(job->context, module);
    request->addresses = module->offsets.items;
    request->address_count = module->offsets.count;
    request->no_code = !layer_wants_code(job->context, module);
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    struct syms_header *header = &builder.header;
    outcome_start_layer(job->context, module, &builder);
    TRY(jit_read(request, &builder));
    job->has_gaps |= request->findings && request->findings->has_gaps;
    header->source = source;
    header->names_from = request->path;
    explain(job, request->path, &builder);
    if (builder.lines.count)
        header->lines_from = request->path;
    struct search_scope scope = {job->context->search};
    struct debug_finder finder = search_finder(&scope);
    if (job->context->options->source)
        debug_info_add_sources(&finder, &builder);
    outcome_add_layer(job->outcome, &builder);
    return NULL;
}

/* Anyone can write in /tmp, and a pid comes round again. */
static struct error *read_left_map(const struct job *job, const char *path, struct buffer *contents)
{
    const struct origin *origin = job->module->origin;
    AUTO_CLOSE int fd = -1;
    struct stat status;
    TRY(input_open_regular(path, O_NOFOLLOW, &fd, &status));
    if (status.st_uid != 0 && status.st_uid != origin->owner)
        return error_new("it belongs to neither root nor the owner of the trace");
    if (job->module->jit.shares_map)
        return error_new("another program ran with the same pid");
    if (status.st_nlink != 1)
        return error_new("it has another name too");
    if ((uint64_t)status.st_mtime * 1000000 + 2 * FILE_TIME_SLACK < origin->start_unix_time)
        return error_new("it is older than the recording");
    return input_read_all(fd, JIT_FILE_MAX, contents);
}

/* A converted recording carries no map, and a JVM may be asked for one after the recording. */
static void try_left_map(struct job *job)
{
    const struct wanted_module *module = job->module;
    if (!module->origin || !module->pid || module->pid != module->inner_pid ||
        !layer_is_from_here(job->context, module) ||
        (*module->origin->boot_id && !layer_is_from_this_boot(job->context, module)))
        return;
    char *path = job->left_path;
    snprintf(path, sizeof job->left_path, "/tmp/perf-%u.map", module->pid);
    AUTO(error) struct error *error = read_left_map(job, path, &job->left_map);
    if (!error)
        vector_push(&job->sources, (struct source){path, buffer_bytes(&job->left_map)});
    else if (error->errnum != ENOENT)
        outcome_warn(job->outcome, "%s is not used: %s; --jit takes a map on trust", path,
                     error->message);
}

/* Returns whether a perf map is among them. */
static bool list_attachments(struct job *job, const struct wanted_module *module, size_t writer)
{
    bool has_map = false;
    vector_each (file, &module->attachments) {
        uint64_t last = file->steps.count ? vector_last(&file->steps)->when.before : 1;
        if (file->kind != TRC_FILE_MODULE)
            vector_push(&job->sources,
                        (struct source){file->path, buffer_bytes(&file->contents), &file->steps,
                                        writer, file->broken ? last : 0});
        has_map |= file->kind == TRC_FILE_PERF_MAP;
    }
    return has_map;
}

static void list_sources(struct job *job)
{
    const struct jit_facts *facts = &job->module->jit;
    vector_resize(&job->generations, MAX_OF(facts->images.count, (size_t)1));
    if (!list_attachments(job, job->module, 0))
        try_left_map(job);
    for (size_t i = 1; i < facts->images.count; i++) {
        const struct wanted_module *ancestor =
            plan_relative(job->plan, job->module, facts->images.items[i].serial);
        if (ancestor)
            list_attachments(job, ancestor, i);
    }
}

/* What an image's files lack may have replaced its own names and those that it inherited. */
static void end_names(struct job *job, size_t writer, uint64_t time, const char *cause)
{
    for (size_t i = writer; time && i < job->generations.count; i++) {
        uint64_t *until = &job->generations.items[i].until;
        if (*until && *until <= time)
            continue;
        *until = time;
        job->cause = i ? job->cause : cause;
    }
}

static void share_claims(struct job *job, size_t writer, const struct jit_claims *claims)
{
    for (size_t i = 0; i < job->generations.count; i++) {
        struct generation *other = &job->generations.items[i];
        for (size_t k = 0; i != writer && k < claims->spans.count; k++) {
            const struct span *span = &claims->spans.items[k];
            jit_claims_add(i < writer ? &other->earlier : &other->later, span->start, span->end,
                           claims->times.items[span->rank]);
        }
    }
}

/* Finds out how the files bear on each other. */
static void survey(struct job *job)
{
    static const char buffered[] = "from then on, its names were still in its own buffer";
    const struct jit_facts *facts = &job->module->jit;
    end_names(job, 0, facts->until,
              facts->buffered ? buffered : "the collector reached --save-limit or half of -L");
    vector_each (source, &job->sources) {
        struct jit_findings findings = {0};
        struct jit_request request = request_for(job, source);
        request.findings = &findings;
        AUTO_SYMS_BUILDER struct syms_builder scratch = {0};
        if (job->generations.count > 1 || jit_may_be_cut(source->contents))
            error_discard(jit_read(&request, &scratch));
        end_names(job, source->writer, source->broken_at, "the trace is damaged");
        end_names(job, source->writer, findings.cut_at, buffered);
        share_claims(job, source->writer, &findings.claims);
        jit_claims_free(&findings.claims);
    }
    vector_each (generation, &job->generations) {
        jit_claims_settle(&generation->earlier);
        jit_claims_settle(&generation->later);
    }
}

static void add_found(struct job *job, const struct source *source)
{
    const struct generation *generation = &job->generations.items[source->writer];
    struct jit_findings findings = {0};
    struct jit_request request = request_for(job, source);
    /* A map that was left in /tmp is whole, whatever the collector had saved. */
    request.until = source->steps ? generation->until : 0;
    request.earlier = &generation->earlier;
    request.later = &generation->later;
    request.findings = &findings;
    bool is_dump = jit_format_of(source->contents) == JIT_JITDUMP;
    AUTO(error)
    struct error *error =
        add_layer(job, &request, is_dump ? SYMS_SOURCE_FOUND_JITDUMP : SYMS_SOURCE_FOUND_MAP);
    if (error)
        outcome_warn(job->outcome, "%s", error->message);
    jit_claims_free(&findings.claims);
}

void generated_layers_make(const struct layer_context *context, const struct plan *plan,
                           const given_map_vector *maps, const struct wanted_module *module,
                           struct outcome *outcome)
{
    CLEANUP(job_free) struct job job = {context, plan, module, outcome};
    vector_each (map, maps) {
        struct jit_request request =
            request_for(&job, &(struct source){map->path, buffer_bytes(&map->contents)});
        if (is_for(map->pid, module) && !outcome->error)
            outcome->error = add_layer(&job, &request, SYMS_SOURCE_GIVEN);
    }
    if (context->options->only_named)
        return;
    list_sources(&job);
    survey(&job);
    vector_each (source, &job.sources)
        add_found(&job, source);
    AUTO_ARENA struct arena arena = {0};
    if (!outcome->layers.size && ends_early(&job))
        outcome_fail(outcome, SYMS_PROBLEM_GENERATED, "%s", describe_end(&job, &arena));
    else if (!outcome->layers.size)
        outcome_fail(outcome, SYMS_PROBLEM_GENERATED, "process %u wrote no perf map or jitdump%s",
                     module->pid, module->jit.shares_map ? " while it ran this program" : "");
}
