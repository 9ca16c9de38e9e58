#include "gensyms/layer/fetch.h"

#include "gensyms/layer/stock.h"

static int compare_heat(const void *left, const void *right)
{
    const struct wanted_module *a = *(struct wanted_module *const *)left;
    const struct wanted_module *b = *(struct wanted_module *const *)right;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
                                    : strcmp(a->info.path, b->info.path);
}

static void fetch_for(const struct layer_context *context, struct plan *plan,
                      struct wanted_module *module)
{
    const struct stock *stock = &module->stock;
    struct server_request request = {SERVED_DEBUG, plan_build_id(module), module->info.path};
    CLEANUP(located_free) struct located files = {0};
    if (!request.build_id.size || module->served_by || stock_is_complete(context, module))
        return;
    locate_module(context->search, module, &files);
    if (!files.debug && (!stock->has_lines || context->options->source))
        module->fetched[0] = servers_fetch(context->search->servers, request, &plan->arena);
    /* Without its segments, the offsets of an imported module cannot be named. */
    bool needs_code = layer_wants_code(context, module) || !module->info.segment_count;
    request.file = SERVED_EXECUTABLE;
    if (!files.code && !stock->has_code && needs_code && !module_is_addressed(module->info.kind))
        module->fetched[1] = servers_fetch(context->search->servers, request, &plan->arena);
}

void fetch_missing_files(const struct layer_context *context, struct plan *plan)
{
    AUTO_VECTOR VECTOR(struct wanted_module *) sampled = {0};
    vector_each (module, &plan->modules)
        if ((*module)->offsets.count)
            vector_push(&sampled, *module);
    vector_sort(&sampled, compare_heat);
    vector_each (module, &sampled)
        fetch_for(context, plan, *module);
}
