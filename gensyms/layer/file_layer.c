#include "gensyms/layer/file_layer.h"

#include "common/base/text.h"
#include "common/target/kernel.h"
#include "gensyms/code/capture.h"
#include "gensyms/find/locate.h"
#include "gensyms/layer/stock.h"
#include "gensyms/read/families.h"
#include "gensyms/read/functions.h"
#include "gensyms/read/go_functions.h"
#include "gensyms/read/variables.h"
#include "gensyms/read/vmlinux.h"

/* Smaller debug information is read sooner than threads are started. */
#define THREADED_SIZE_MIN (1u << 20)

struct job {
    const struct layer_context *context;
    const struct wanted_module *module;
    struct outcome *outcome;
    struct search_scope scope;
    struct located files;
    struct syms_builder builder;
    struct placement placement;
    struct module_segment first_section;
    bool everything;
    u64_vector addresses;
};

static void job_free(struct job *job)
{
    syms_builder_free(&job->builder);
    located_free(&job->files);
    vector_free(&job->addresses);
}

static const struct elf_object *any_file(const struct located *files)
{
    return files->code ? files->code : files->symbols ? files->symbols : files->debug;
}

static void explain_absence(struct job *job)
{
    struct located *files = &job->files;
    struct outcome *outcome = job->outcome;
    if (files->differing.size) {
        outcome_fail(outcome, SYMS_PROBLEM_IDENTITY_DIFFERS, "%s", buffer_text(&files->differing));
        outcome->surprising = files->offer_differs || layer_is_from_here(job->context, job->module);
    }
    vector_each (warning, &files->warnings)
        outcome_fail(outcome, SYMS_PROBLEM_NOT_FOUND, "%s", *warning);
    if (outcome->problem || module_is_addressed(job->module->info.kind))
        return;
    if (plan_is_unverifiable(job->module))
        outcome_fail(outcome, SYMS_PROBLEM_NOT_FOUND,
                     "the recording from %s does not identify it, so only a file that is on that "
                     "host or is named with -b, -S or --sysroot is used",
                     job->module->origin->host);
    const char *code = buffer_text(&files->looked_for_code);
    const char *debug = buffer_text(&files->looked_for_debug);
    if (*code || *debug)
        outcome_fail(outcome, SYMS_PROBLEM_NOT_FOUND, "not found; looked at %s%s%s", code,
                     *code && *debug ? ", " : "", debug);
    else if (!outcome->problem)
        outcome_fail(outcome, SYMS_PROBLEM_NOT_FOUND, "not found; it has no path");
}

static bool place_kernel(struct job *job)
{
    const struct identity *identity = &job->module->info.identity;
    uint64_t load_address = identity->load_address;
    struct vmlinux_anchors anchors;
    if (!job->files.symbols || !vmlinux_read_anchors(job->files.symbols, &anchors)) {
        outcome_warn(job->outcome, "%s has no symbol _text or _stext, so it cannot be placed",
                     any_file(&job->files)->path);
        return false;
    }
    if (!load_address && job->module->origin && layer_is_from_this_boot(job->context, job->module))
        load_address = kernel_describe("").identity.load_address;
    if (!load_address && identity->tag == IDENTITY_KERNEL) {
        outcome_fail(job->outcome, SYMS_PROBLEM_KALLSYMS_HIDDEN,
                     "%s cannot be used, because the kernel's load address was hidden",
                     job->files.symbols->path);
        return false;
    }
    job->placement.bias = load_address ? vmlinux_slide(&anchors, load_address) : 0;
    if (identity->size && identity->load_address)
        job->builder.header.flags |= SYMS_LAYER_SLIDES;
    return true;
}

/* The kernel puts a module's first executable section at its base. Of the others, nothing is sure.
 */
static bool place_first_section(struct job *job)
{
    uint64_t base = job->module->info.identity.load_address;
    vector_each (section, &any_file(&job->files)->sections) {
        const GElf_Shdr *header = &section->header;
        if (!base || !(header->sh_flags & SHF_EXECINSTR) || !header->sh_size ||
            text_starts_with(section->name, ".init"))
            continue;
        job->first_section = (struct module_segment){base, base, .name = section->name};
        job->placement = (struct placement){0, &job->first_section, 1};
        return strcmp(section->name, ".text") == 0;
    }
    return false;
}

static bool place_kmod(struct job *job)
{
    const struct module_info *info = &job->module->info;
    job->placement = (struct placement){0, info->segments, info->segment_count};
    if (info->segment_count || place_first_section(job))
        return true;
    outcome_warn(job->outcome,
                 "%s cannot be used: the trace lacks the addresses of its sections, which only "
                 "root may read",
                 any_file(&job->files)->path);
    return false;
}

static bool place(struct job *job)
{
    struct module_info *info = &job->builder.header.module;
    const struct module_info *found = &any_file(&job->files)->image.module;
    info->machine = found->machine;
    info->bits = found->bits;
    info->big_endian = found->big_endian;
    if (info->kind == MODULE_KERNEL)
        return place_kernel(job);
    if (info->kind == MODULE_KMOD)
        return place_kmod(job);
    if (!info->segment_count && job->files.code) {
        info->segments = found->segments;
        info->segment_count = found->segment_count;
    }
    /* Another layer may have the segments that turn the samples' offsets into addresses. */
    job->everything |= !info->segment_count;
    return true;
}

static const char *describe_search(struct job *job, const char *what)
{
    struct located *files = &job->files;
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%s has no %s", any_file(files)->path, what);
    if (files->looked_for_debug.size)
        buffer_printf(&text, "; looked for a debug file at %s",
                      buffer_text(&files->looked_for_debug));
    if (files->differing.size)
        buffer_printf(&text, "; %s", buffer_text(&files->differing));
    return arena_string(&job->builder.arena, buffer_text(&text));
}

static void note_lines_from(struct job *job, const struct elf_object *file)
{
    struct debug_finder finder = search_finder(&job->scope);
    job->builder.header.lines_from = file->path;
    job->builder.header.built = file->modified;
    if (!job->context->options->source)
        return;
    job->builder.header.flags |= SYMS_LAYER_SOURCES;
    debug_info_add_sources(&finder, &job->builder);
}

static void add_lines_without_dwarf(struct job *job)
{
    struct go_table go;
    if (!go_functions_find(job->files.code, &go)) {
        job->builder.header.lines_problem = describe_search(job, "debug information");
        return;
    }
    go_functions_add_lines(job->files.code, &go, job->everything ? NULL : &job->addresses,
                           &job->builder);
    note_lines_from(job, job->files.code);
}

static void add_lines(struct job *job, bool add_functions)
{
    const struct elf_object *debug = job->files.debug;
    struct syms_builder *builder = &job->builder;
    if (!debug) {
        add_lines_without_dwarf(job);
        return;
    }
    struct debug_request request = {
        .elf = debug,
        .placement = job->placement,
        .full = job->everything,
        .addresses = job->addresses.items,
        .address_count = job->addresses.count,
        .add_functions = add_functions,
        .finder = search_finder(&job->scope),
        .workers = debug->raw.size < THREADED_SIZE_MIN ? 1 : 0,
    };
    struct family_paths before = {0};
    families_remember(builder, &before);
    AUTO(error) struct error *error = debug_info_read(&request, builder);
    families_share_paths(builder, &before);
    if (error) {
        builder->header.lines_problem = arena_string(&builder->arena, error->message);
        syms_builder_warn(builder, "%s", error->message);
        return;
    }
    note_lines_from(job, debug);
}

static void add_functions_and_lines(struct job *job)
{
    struct syms_builder *builder = &job->builder;
    struct syms_header *header = &builder->header;
    struct function_sources sources = {job->files.code, job->files.symbols, job->placement};
    AUTO_VECTOR range_vector frames = {0};
    functions_add_named(&sources, &frames, builder);
    families_add_parts(builder, &job->addresses);

    size_t named = builder->functions.count, unnamed = 0;
    bool from_debug_info = job->files.debug && header->source != SYMS_SOURCE_SYMTAB;
    if (!from_debug_info)
        unnamed = functions_add_unnamed(&frames, job->placement.bias, builder);
    add_lines(job, from_debug_info);
    if (from_debug_info && builder->functions.count > named) {
        header->source = SYMS_SOURCE_SYMTAB;
        header->names_from = job->files.debug->path;
    }
    if (from_debug_info)
        functions_add_unnamed(&frames, job->placement.bias, builder);

    /* Even a whole table leaves the head of the PLT and some assembly unnamed. */
    bool thinned = unnamed > 2 + named / 20;
    if (header->source != SYMS_SOURCE_SYMTAB || thinned ||
        (!job->files.symbols && !job->files.debug)) {
        header->problem = SYMS_PROBLEM_STRIPPED;
        header->problem_text = describe_search(job, "full symbol table");
    }
}

static void add_code(struct job *job)
{
    const struct located *files = &job->files;
    /* A trace may name any path, and must not get root to copy that file into a snapshot. */
    if (!files->code || !layer_wants_code(job->context, job->module) ||
        (files->unverified && !files->chosen_by_user))
        return;
    struct code_request request = {
        .elf = files->code,
        .symbols = files->symbols != files->code ? files->symbols : NULL,
        .addresses = job->addresses.items,
        .address_count = job->addresses.count,
        .everything = job->everything,
        .placement = job->placement,
    };
    code_capture(&request, &job->builder);
}

static void add_warnings(struct job *job)
{
    struct located *files = &job->files;
    const char *path = job->module->info.path;
    if (files->unverified) {
        job->builder.header.flags |= SYMS_LAYER_UNVERIFIED;
        outcome_warn(job->outcome, "%s has no identity to check, so %s is used unverified", path,
                     any_file(files)->path);
    }
    if (files->code && files->symbols && files->debug)
        return;
    vector_each (warning, &files->warnings)
        syms_builder_warn(&job->builder, "%s", *warning);
    if (files->offer_differs)
        outcome_warn(job->outcome, "%s: %s", path, buffer_text(&files->differing));
}

static void note_named_files(const struct job *job)
{
    vector_each (named, &job->files.named)
        vector_push(&job->outcome->named, *named);
}

static void add_variables(const struct job *job, struct syms_builder *builder)
{
    variables_add(job->files.symbols ? job->files.symbols : any_file(&job->files),
                  &job->module->variables, builder);
}

/* Which locks are wanted differs from run to run, so the store has none of them. */
static void add_layer_of_variables(const struct job *job)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    outcome_start_layer(job->context, job->module, &builder);
    builder.header.source = SYMS_SOURCE_FRAMES;
    add_variables(job, &builder);
    if (builder.functions.count)
        outcome_add_layer(job->outcome, &builder);
}

static void add_layer(struct job *job)
{
    outcome_start_layer(job->context, job->module, &job->builder);
    job->everything = layer_wants_everything(job->context, job->module);
    if (!place(job))
        return;
    note_named_files(job);
    plan_addresses(job->module, &job->builder.header.module, &job->addresses);
    add_functions_and_lines(job);
    add_code(job);
    if (!job->module->stock.is_kept)
        add_variables(job, &job->builder);
    add_warnings(job);
    outcome_keep_layer(job->context, job->module, job->outcome, &job->builder);
}

void file_layer_make(const struct layer_context *context, const struct wanted_module *module,
                     struct outcome *outcome)
{
    if (module->info.identity.tag == IDENTITY_NONE) {
        outcome_fail(outcome, SYMS_PROBLEM_NOT_FOUND,
                     "the collector could not read it, so no file can be checked against it");
        return;
    }
    outcome->is_stored = module->stock.is_present;
    if (stock_is_complete(context, module) && !module->variables.count &&
        !context->search->named.count)
        return;
    CLEANUP(job_free)
    struct job job = {context, module, outcome, {context->search, plan_build_id(module)}};
    locate_module(context->search, module, &job.files);
    if (context->options->only_named && module->origin && !job.files.named.count &&
        !job.files.offer_differs)
        return;
    if (!any_file(&job.files)) {
        if (!outcome->is_stored)
            explain_absence(&job);
        return;
    }
    if (stock_lacks(context, module, &job.files))
        add_layer(&job);
    else
        note_named_files(&job);
    if (module->stock.is_kept)
        add_layer_of_variables(&job);
}
