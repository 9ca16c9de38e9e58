#include "gensyms/layer/outcome.h"

#include <stdarg.h>

#include "formats/syms/store.h"

void outcome_free(struct outcome *outcome)
{
    buffer_free(&outcome->layers);
    buffer_free(&outcome->problem_text);
    string_pool_free(&outcome->warnings);
    vector_free(&outcome->named);
    error_free(outcome->error);
}

void outcome_warn(struct outcome *outcome, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    string_pool_add(&outcome->warnings, text);
}

void outcome_fail(struct outcome *outcome, enum syms_problem problem, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    if (!outcome->problem)
        outcome->problem = problem;
    buffer_printf(&outcome->problem_text, "%s%s", outcome->problem_text.size ? "; " : "", text);
}

void outcome_start_layer(const struct layer_context *context, const struct wanted_module *module,
                         struct syms_builder *builder)
{
    builder->header.module = module->info;
    builder->header.created = context->created;
    vector_each (load, &module->loads)
        vector_push(&builder->loads, *load);
}

static uint64_t encode(struct outcome *outcome, struct syms_builder *builder)
{
    vector_each (warning, &builder->warnings)
        string_pool_add(&outcome->warnings, *warning);
    return syms_encode_layer(builder, &outcome->layers);
}

void outcome_add_layer(struct outcome *outcome, struct syms_builder *builder)
{
    encode(outcome, builder);
}

void outcome_keep_layer(const struct layer_context *context, const struct wanted_module *module,
                        struct outcome *outcome, struct syms_builder *builder)
{
    bool stores = module->stock.is_kept && !(builder->header.flags & SYMS_LAYER_UNVERIFIED);
    size_t start = outcome->layers.size;
    builder->loads.count *= !stores;
    uint64_t digest = encode(outcome, builder);
    if (!stores)
        return;
    struct bytes layer = {outcome->layers.data + start, outcome->layers.size - start};
    AUTO(error)
    struct error *error = store_write(context->options->store, &builder->header, digest, layer);
    if (error && options_only_store(context->options)) {
        outcome->error = TAKE(error);
    } else if (error) {
        outcome_warn(outcome, "%s; the names of %s stay in the snapshot", error->message,
                     module->info.path);
    } else {
        outcome->is_stored = true;
        outcome->stored_size += layer.size;
        outcome->layers.size = start;
    }
}

bool layer_wants_everything(const struct layer_context *context, const struct wanted_module *module)
{
    return context->options->full || module->everything || module->stock.is_kept;
}

bool layer_wants_code(const struct layer_context *context, const struct wanted_module *module)
{
    return !context->options->no_code && !module->no_code;
}

bool layer_is_from_here(const struct layer_context *context, const struct wanted_module *module)
{
    return !module->origin || strcmp(module->origin->host, context->search->host.name) == 0;
}

bool layer_is_from_this_boot(const struct layer_context *context,
                             const struct wanted_module *module)
{
    const char *boot_id = context->search->host.boot_id;
    return !module->origin || (*boot_id && strcmp(module->origin->boot_id, boot_id) == 0);
}
