#include "gensyms/layer/carried_layer.h"

#include "gensyms/jit/jit.h"

void carried_layer_make(const struct layer_context *context, const struct wanted_module *module,
                        struct outcome *outcome)
{
    vector_each (attachment, &module->attachments) {
        if (attachment->kind != TRC_FILE_PERF_MAP || attachment->broken)
            continue;
        AUTO_SYMS_BUILDER struct syms_builder builder = {0};
        struct syms_header *header = &builder.header;
        struct jit_request request = {attachment->path, buffer_bytes(&attachment->contents)};
        outcome_start_layer(context, module, &builder);
        header->source = SYMS_SOURCE_MINIDEBUG;
        header->names_from = attachment->path;
        header->problem = SYMS_PROBLEM_NOT_FOUND;
        header->problem_text = "the recording has no name for these addresses";
        header->lines_problem = "the recording has only names; give the file's folder with -S";
        AUTO(error) struct error *error = jit_read(&request, &builder);
        if (error)
            outcome_warn(outcome, "%s", error->message);
        else
            outcome_add_layer(outcome, &builder);
    }
}
