#include "gensyms/layer/interpreted_layer.h"

#include "formats/trc/interpreted.h"
#include "gensyms/dwarf/dwarf.h"

#define FUNCTION_SIZE (1u << INTERPRETED_LINE_BITS)

/* Takes the sampled addresses that are the function's, and returns the next one's index. */
static size_t add_function(struct syms_builder *builder, struct interpreted_function function,
                           uint64_t start, const u64_vector *sampled, size_t at)
{
    if (sampled->items[at] - start >= FUNCTION_SIZE)
        return at;
    uint32_t name = string_pool_add(&builder->strings, function.name),
             path = string_pool_add(&builder->strings, function.path);
    vector_push(&builder->functions, (struct syms_function_row){start, FUNCTION_SIZE, name, path});
    vector_push(&builder->scopes,
                (struct syms_scope_row){.name = name, .path = path, .line = function.line});
    for (; at < sampled->count && sampled->items[at] - start < FUNCTION_SIZE; at++)
        vector_push(&builder->lines, (struct syms_line_row){sampled->items[at], 1, path,
                                                            (uint32_t)(sampled->items[at] - start),
                                                            (uint32_t)builder->scopes.count});
    return at;
}

void interpreted_layer_make(const struct layer_context *context, const struct wanted_module *module,
                            struct outcome *outcome)
{
    static const char missing[] = "the trace lacks a part of its list of Python functions";
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    outcome_start_layer(context, module, &builder);
    builder.header.source = SYMS_SOURCE_FOUND_JITDUMP;
    builder.header.names_from = builder.header.lines_from = "the interpreter";
    builder.header.problem = SYMS_PROBLEM_NOT_FOUND;
    builder.header.problem_text = missing;
    struct cursor in =
        cursor_over(module->attachments.count ? buffer_bytes(&module->attachments.items->contents)
                                              : (struct bytes){0});
    for (size_t number = 1, at = 0;
         at < module->offsets.count && number < INTERPRETED_FUNCTIONS_MAX; number++) {
        struct interpreted_function function = interpreted_decode(&in);
        if (in.failure)
            break;
        at = add_function(&builder, function, interpreted_address((uint32_t)number, 0),
                          &module->offsets, at);
    }
    struct search_scope scope = {context->search};
    struct debug_finder finder = search_finder(&scope);
    if (context->options->source)
        debug_info_add_sources(&finder, &builder);
    outcome_add_layer(outcome, &builder);
}
