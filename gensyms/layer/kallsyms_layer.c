#include "gensyms/layer/kallsyms_layer.h"

#include <unistd.h>

#include "common/base/input_file.h"
#include "common/target/kernel.h"
#include "gensyms/read/families.h"
#include "gensyms/read/functions.h"

#define KALLSYMS_PATH "/proc/kallsyms"
/* Stubs may come before a module's first function. */
#define MODULE_BASE_SLACK 65536

struct job {
    const struct layer_context *context;
    const struct plan *plan;
    struct identity running;
    kernel_module_vector loaded;
    struct kallsyms_table table; /* the running kernel's */
    u64_vector sampled;          /* in any kernel */
    bool table_read;
    struct error *table_error;
    struct arena arena;
};

static void job_free(struct job *job)
{
    vector_free(&job->loaded);
    vector_free(&job->sampled);
    kallsyms_table_free(&job->table);
    error_free(job->table_error);
    arena_free(&job->arena);
}

static bool is_sampled(const struct wanted_module *module, const struct symbol *symbol)
{
    const u64_vector *offsets = &module->offsets;
    size_t count =
        u64_count_at_most(offsets->items, offsets->count, symbol->start + symbol->size - 1);
    return count && offsets->items[count - 1] >= symbol->start;
}

/* Neither a build id nor the digest of a kallsyms stands behind it. */
static bool is_unverified(const struct wanted_module *module)
{
    const struct identity *identity = &module->info.identity;
    if (module->info.kind == MODULE_KMOD && module->origin && *module->origin->boot_id)
        return false;
    return module->origin && plan_is_unverifiable(module) &&
           (module->info.kind == MODULE_KMOD || !identity->symbols_digest);
}

/* A module's stubs have sections of their own, and no symbols to end the function before them. */
static struct symbol within_section(struct symbol function, const struct module_info *module)
{
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].address > function.start)
            function.size = MIN_OF(function.size, module->segments[i].address - function.start);
    return function;
}

static void add_layer(const struct job *job, const struct wanted_module *module, const char *path,
                      const symbol_vector *functions, struct outcome *outcome)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    struct syms_header *header = &builder.header;
    outcome_start_layer(job->context, module, &builder);
    header->source = SYMS_SOURCE_KALLSYMS;
    header->names_from = path;
    header->flags = is_unverified(module) ? SYMS_LAYER_UNVERIFIED : 0;
    header->lines_problem = module->info.kind == MODULE_KERNEL
                                ? "kallsyms has no lines; add them with -k vmlinux"
                                : "kallsyms has no lines; add them with -S and the .ko's folder";
    /* All of a kernel's names would be most of a usual snapshot. */
    bool everything = layer_wants_everything(job->context, module);
    vector_each (function, functions) {
        struct symbol bounded = within_section(*function, &module->info);
        if (everything || is_sampled(module, &bounded))
            functions_add_symbol(&bounded, 0, &builder);
    }
    families_link(&builder);
    outcome_keep_layer(job->context, module, outcome, &builder);
}

static void fail_differing(const struct wanted_module *module, const char *source,
                           const struct identity *found, struct outcome *outcome)
{
    AUTO_BUFFER struct buffer wanted_text = {0}, found_text = {0};
    identity_describe(&module->info.identity, &wanted_text);
    identity_describe(found, &found_text);
    outcome_fail(outcome, SYMS_PROBLEM_IDENTITY_DIFFERS,
                 "%s is from another kernel or boot: the one that ran has %s, but it has %s",
                 source, buffer_text(&wanted_text), buffer_text(&found_text));
}

static bool copy_fits_kernel(const struct kallsyms_copy *copy, const struct wanted_module *kernel)
{
    struct identity identity = kallsyms_identity(&copy->table.start, (struct bytes){0}, NULL);
    return identity.load_address && (kernel->info.identity.tag == IDENTITY_UNVERIFIED ||
                                     identity_matches(&kernel->info.identity, &identity));
}

static bool is_same_boot(const struct origin *a, const struct origin *b)
{
    return a && b && strcmp(a->host, b->host) == 0 && strcmp(a->boot_id, b->boot_id) == 0;
}

/* A copy has no build ids, so it answers for a module only in a boot whose kernel it fits. */
static bool copy_fits_kmod(const struct job *job, const struct kallsyms_copy *copy,
                           const struct wanted_module *kmod, const char *name)
{
    uint64_t base = kallsyms_table_module_base(&copy->table, name);
    if (!base || base - kmod->info.identity.load_address >= MODULE_BASE_SLACK)
        return false;
    if (!kmod->origin)
        return !kmod->info.identity.size;
    vector_each (entry, &job->plan->modules) {
        const struct wanted_module *kernel = *entry;
        if (kernel->info.kind == MODULE_KERNEL && is_same_boot(kernel->origin, kmod->origin))
            return copy_fits_kernel(copy, kernel);
    }
    return false;
}

static void try_copy(const struct job *job, const struct kallsyms_copy *copy,
                     const struct wanted_module *module, struct outcome *outcome)
{
    const struct kallsyms_table *table = &copy->table;
    if (module->info.kind == MODULE_KMOD) {
        AUTO_FREE char *name = plan_kmod_name(module->info.path);
        if (copy_fits_kmod(job, copy, module, name))
            add_layer(job, module, copy->path, kallsyms_table_module(table, name), outcome);
        return;
    }
    struct identity identity = kallsyms_identity(&table->start, (struct bytes){0}, NULL);
    outcome->surprising = true;
    if (copy_fits_kernel(copy, module))
        add_layer(job, module, copy->path, &table->functions.items[0], outcome);
    else if (!identity.load_address)
        outcome_fail(outcome, SYMS_PROBLEM_KALLSYMS_HIDDEN,
                     "the addresses in %s are hidden; copy " KALLSYMS_PATH " as root", copy->path);
    else if (module->info.identity.load_address)
        fail_differing(module, copy->path, &identity, outcome);
}

static struct error *read_running(struct job *job)
{
    job->table.only_at = &job->sampled;
    vector_each (entry, &job->plan->modules) {
        const struct wanted_module *module = *entry;
        if (module->info.kind != MODULE_KERNEL)
            continue;
        if (layer_wants_everything(job->context, module))
            job->table.only_at = NULL;
        vector_each (offset, &module->offsets)
            vector_push(&job->sampled, *offset);
    }
    u64_vector_sort_unique(&job->sampled);
    TRY(input_read_file(KALLSYMS_PATH, KALLSYMS_FILE_MAX, &job->table.text));
    return error_wrap(kallsyms_table_parse(&job->table), KALLSYMS_PATH);
}

static void add_running(struct job *job, const struct wanted_module *module, const char *name,
                        struct outcome *outcome)
{
    if (!job->table_read)
        job->table_error = read_running(job);
    job->table_read = true;
    if (job->table_error) {
        outcome_fail(outcome, SYMS_PROBLEM_NOT_FOUND, "%s", job->table_error->message);
        return;
    }
    const symbol_vector *functions =
        name ? kallsyms_table_module(&job->table, name) : &job->table.functions.items[0];
    if (functions)
        add_layer(job, module, KALLSYMS_PATH, functions, outcome);
    else
        outcome_fail(outcome, SYMS_PROBLEM_NOT_FOUND, KALLSYMS_PATH " has no symbols for it");
}

static bool may_trust(const struct job *job, const struct wanted_module *module)
{
    return !is_unverified(module) ||
           (layer_is_from_here(job->context, module) &&
            strcmp(module->origin->release, job->context->search->host.release) == 0);
}

static void try_running_kernel(struct job *job, const struct wanted_module *module,
                               struct outcome *outcome)
{
    const struct identity *identity = &module->info.identity;
    bool hidden = identity->tag == IDENTITY_KERNEL && !identity->load_address;
    bool fits =
        hidden ? module->origin && layer_is_from_this_boot(job->context, module)
               : identity->tag == IDENTITY_UNVERIFIED || identity_matches(identity, &job->running);
    if (fits && may_trust(job, module))
        add_running(job, module, NULL, outcome);
    else if (hidden)
        outcome_fail(outcome, SYMS_PROBLEM_KALLSYMS_HIDDEN,
                     "the kernel hid its addresses from the collector; only gensyms run as root in "
                     "that same boot can name them");
    else
        fail_differing(module, KALLSYMS_PATH, &job->running, outcome);
}

static void try_running_kmod(struct job *job, const struct wanted_module *module,
                             struct outcome *outcome)
{
    AUTO_FREE char *name = plan_kmod_name(module->info.path);
    const struct identity *identity = &module->info.identity;
    vector_each (loaded, &job->loaded) {
        if (strcmp(loaded->name, name) != 0)
            continue;
        struct identity found = kernel_describe_module("", loaded, &job->arena).identity;
        bool fits = identity->tag == IDENTITY_UNVERIFIED || identity_matches(identity, &found);
        bool proven =
            (identity->size && found.size) || layer_is_from_this_boot(job->context, module);
        if (fits && (proven || (is_unverified(module) && may_trust(job, module))))
            add_running(job, module, name, outcome);
        else
            fail_differing(module, "the loaded module", &found, outcome);
        return;
    }
    outcome_fail(outcome, SYMS_PROBLEM_NOT_FOUND,
                 "it is not loaded here, and no %s.ko with its build id was found", name);
}

static void try_running(struct job *job, const struct wanted_module *module,
                        struct outcome *outcome)
{
    bool here = layer_is_from_here(job->context, module);
    if (job->running.load_address) {
        if (module->info.kind == MODULE_KERNEL)
            try_running_kernel(job, module, outcome);
        else
            try_running_kmod(job, module, outcome);
    } else if (access(KALLSYMS_PATH, F_OK) != 0) {
        outcome_fail(outcome, SYMS_PROBLEM_NOT_FOUND, "this machine has no " KALLSYMS_PATH);
    } else if (here || !module->info.identity.load_address) {
        outcome_fail(outcome, SYMS_PROBLEM_KALLSYMS_HIDDEN,
                     KALLSYMS_PATH " hides its addresses from this user (kernel.kptr_restrict); "
                                   "run gensyms as root");
    } else {
        outcome_fail(outcome, SYMS_PROBLEM_NOT_FOUND, "it ran on %s, and this is %s",
                     module->origin->host, job->context->search->host.name);
    }
}

void kallsyms_layers_make(const struct layer_context *context, const struct plan *plan,
                          struct outcome *outcomes)
{
    CLEANUP(job_free) struct job job = {context, plan};
    bool may_run = !context->options->only_named || context->options->running_kernel;
    for (size_t i = 0; i < plan->modules.count; i++) {
        const struct wanted_module *module = plan->modules.items[i];
        struct outcome *outcome = &outcomes[i];
        if (module->info.kind != MODULE_KERNEL && module->info.kind != MODULE_KMOD)
            continue;
        if ((outcome->is_stored = module->stock.has_symbols))
            continue;
        if (!job.running.tag) {
            job.running = kernel_describe("").identity;
            kernel_list_modules("", &job.arena, &job.loaded);
        }
        vector_each (copy, &context->search->kallsyms)
            if (!outcome_has_names(outcome))
                try_copy(&job, copy, module, outcome);
        if (outcome_has_names(outcome))
            outcome->problem = SYMS_PROBLEM_NONE;
        else if (may_run)
            try_running(&job, module, outcome);
    }
}
