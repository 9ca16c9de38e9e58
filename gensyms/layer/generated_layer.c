#include "gensyms/layer/generated_layer.h"

#include <errno.h>
#include <fcntl.h>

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

struct job {
    const struct layer_context *context;
    const struct wanted_module *module;
    struct outcome *outcome;
};

static struct error *add_layer(const struct job *job, const char *path, struct bytes contents,
                               enum syms_source source)
{
    const struct wanted_module *module = job->module;
    const struct origin *origin =
        module->origin ? module->origin : &(struct origin){.monotonic = true};
    struct jit_request request = {
        .path = path,
        .contents = contents,
        .monotonic = origin->monotonic,
        .start_time = origin->start_time,
        .end_time = origin->end_time,
        .full = layer_wants_everything(job->context, module),
        .addresses = module->offsets.items,
        .address_count = module->offsets.count,
        .no_code = !layer_wants_code(job->context, module),
    };
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    struct syms_header *header = &builder.header;
    outcome_start_layer(job->context, module, &builder);
    TRY(jit_read(&request, &builder));
    header->source = source;
    header->names_from = path;
    header->problem = SYMS_PROBLEM_GENERATED;
    header->problem_text = arena_format(&builder.arena, "%s does not name these addresses", path);
    if (builder.lines.count)
        header->lines_from = path;
    struct debug_finder finder = search_finder(job->context->search);
    if (job->context->options->source)
        debug_info_add_sources(&finder, &builder);
    outcome_add_layer(job->outcome, &builder);
    return NULL;
}

static void add_found(const struct job *job, const char *path, struct bytes contents)
{
    bool is_dump = jit_format_of(contents) == JIT_JITDUMP;
    AUTO(error)
    struct error *error =
        add_layer(job, path, contents, is_dump ? SYMS_SOURCE_FOUND_JITDUMP : SYMS_SOURCE_FOUND_MAP);
    if (error)
        outcome_warn(job->outcome, "%s", error->message);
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
    if (status.st_nlink != 1)
        return error_new("it has another name too");
    if ((uint64_t)status.st_mtime * 1000000 + 2 * FILE_TIME_SLACK < origin->start_unix_time)
        return error_new("it is older than the recording");
    return input_read_all(fd, JIT_FILE_MAX, contents);
}

/* A converted recording carries no map, and nor does one whose collector was killed early. */
static void try_left_map(const struct job *job)
{
    const struct wanted_module *module = job->module;
    if (!module->origin || !module->pid || module->pid != module->inner_pid ||
        !layer_is_from_here(job->context, module) ||
        (*module->origin->boot_id && !layer_is_from_this_boot(job->context, module)))
        return;
    AUTO_FREE char *path = must_format("/tmp/perf-%u.map", module->pid);
    AUTO_BUFFER struct buffer contents = {0};
    AUTO(error) struct error *error = read_left_map(job, path, &contents);
    if (!error)
        add_found(job, path, buffer_bytes(&contents));
    else if (error->errnum != ENOENT)
        outcome_warn(job->outcome, "%s is not used: %s; --jit takes a map on trust", path,
                     error->message);
}

static void add_found_maps(const struct job *job)
{
    bool has_map = false;
    vector_each (attachment, &job->module->attachments) {
        if (attachment->kind != TRC_FILE_MODULE)
            add_found(job, attachment->path, buffer_bytes(&attachment->contents));
        has_map |= attachment->kind == TRC_FILE_PERF_MAP;
    }
    if (!has_map)
        try_left_map(job);
}

void generated_layers_make(const struct layer_context *context, const given_map_vector *maps,
                           const struct wanted_module *module, struct outcome *outcome)
{
    struct job job = {context, module, outcome};
    if (!context->options->only_named)
        add_found_maps(&job);
    vector_each (map, maps)
        if (is_for(map->pid, module) && !outcome->error)
            outcome->error =
                add_layer(&job, map->path, buffer_bytes(&map->contents), SYMS_SOURCE_GIVEN);
    if (!outcome->layers.size && !context->options->only_named)
        outcome_fail(outcome, SYMS_PROBLEM_GENERATED, "process %u wrote no perf map or jitdump",
                     module->pid);
}
