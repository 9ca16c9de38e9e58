#include "gensyms/layer/stock.h"

#include "formats/syms/store.h"

void stock_take(const struct options *options, struct wanted_module *module)
{
    struct stock *stock = &module->stock;
    stock->is_kept = options->store && store_can_hold(&module->info.identity);
    if (!stock->is_kept)
        return;
    AUTO(syms_set) struct syms_set *set = syms_set_new();
    AUTO_SYMS_STACK struct syms_stack stack = {0};
    store_read(options->store, &module->info.identity, set);
    syms_stack_open(set, &module->info.identity, &stack);
    vector_each (entry, &stack.layers) {
        const struct syms_header *header = syms_layer_header(entry->layer);
        if (!syms_layer_is_whole(entry->layer))
            continue;
        stock->is_present = true;
        stock->has_symbols |= header->source >= SYMS_SOURCE_KALLSYMS && !header->problem;
        stock->has_code |= (header->covers_all & SYMS_DETAIL_CODE) != 0;
        stock->has_lines |= header->lines_from != NULL;
        stock->has_sources |= (header->flags & SYMS_LAYER_SOURCES) != 0;
        stock->symbols_seen = MAX_OF(stock->symbols_seen, header->source);
    }
}

static bool lacks_code(const struct layer_context *context, const struct wanted_module *module)
{
    return !module->stock.has_code && layer_wants_code(context, module);
}

static bool lacks_lines(const struct layer_context *context, const struct wanted_module *module)
{
    return !module->stock.has_lines || (context->options->source && !module->stock.has_sources);
}

bool stock_is_complete(const struct layer_context *context, const struct wanted_module *module)
{
    return module->stock.has_symbols && !lacks_code(context, module) &&
           !lacks_lines(context, module);
}

bool stock_lacks(const struct layer_context *context, const struct wanted_module *module,
                 const struct located *files)
{
    const struct stock *stock = &module->stock;
    return !stock->is_present || (files->code && lacks_code(context, module)) ||
           (files->debug && lacks_lines(context, module)) ||
           (files->symbols && !stock->has_symbols &&
            (stock->symbols_seen < SYMS_SOURCE_SYMTAB || files->chosen_by_user));
}

void stock_add_pointer(const struct layer_context *context, const struct wanted_module *module,
                       struct buffer *layers)
{
    AUTO_FREE char *store = realpath(context->options->store, NULL);
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    struct syms_header *header = &builder.header;
    outcome_start_layer(context, module, &builder);
    header->flags = SYMS_LAYER_STORED;
    header->names_from = store ? store : context->options->store;
    header->problem = SYMS_PROBLEM_NOT_FOUND;
    header->problem_text = header->lines_problem =
        arena_format(&builder.arena, "its names were put in the store %s on %s", header->names_from,
                     context->search->host.name);
    syms_encode_layer(&builder, layers);
}
