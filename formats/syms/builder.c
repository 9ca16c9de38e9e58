#include "formats/syms/builder.h"

enum {
    CODE_ROW_MAX = 4 << 20,
    WARNINGS_KEPT = 100,
    WARNING_SIZE_MAX = 4000
};

void syms_builder_free(struct syms_builder *builder)
{
    arena_free(&builder->arena);
    string_pool_free(&builder->strings);
    vector_free(&builder->warnings);
    vector_free(&builder->loads);
    vector_free(&builder->functions);
    vector_free(&builder->mentions);
    vector_free(&builder->scopes);
    vector_free(&builder->lines);
    vector_free(&builder->intervals);
    vector_free(&builder->code);
    buffer_free(&builder->code_bytes);
    vector_free(&builder->covers);
    vector_free(&builder->checksums);
    vector_free(&builder->texts);
    *builder = (struct syms_builder){0};
}

void syms_builder_warn(struct syms_builder *builder, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    vector_each (warning, &builder->warnings)
        if (!strncmp(*warning, text, WARNING_SIZE_MAX))
            return;
    if (builder->warnings.count < WARNINGS_KEPT)
        vector_push(&builder->warnings,
                    arena_copy(&builder->arena, text, strnlen(text, WARNING_SIZE_MAX)));
    else if (builder->warnings.count == WARNINGS_KEPT)
        vector_push(&builder->warnings, "this module had more warnings than a snapshot holds");
}

void syms_builder_add_code(struct syms_builder *builder, uint64_t start, struct bytes code,
                           uint32_t flags, struct syms_interval when)
{
    for (size_t done = 0; done < code.size; done += CODE_ROW_MAX) {
        uint32_t size = (uint32_t)MIN_OF(code.size - done, CODE_ROW_MAX);
        vector_push(&builder->code, (struct syms_code_row){start + done, size, flags,
                                                           builder->code_bytes.size, when});
        buffer_append(&builder->code_bytes, code.data + done, size);
    }
}

void syms_builder_add_text(struct syms_builder *builder, uint32_t path, struct bytes text,
                           bool changed)
{
    if (!path)
        return;
    if (text.size > SYMS_TEXT_MAX) {
        syms_builder_warn(builder, "the source file %s is larger than %u MiB and was left out",
                          string_pool_get(&builder->strings, path), SYMS_TEXT_MAX >> 20);
        return;
    }
    text.data = arena_copy(&builder->arena, text.data, text.size);
    vector_push(&builder->texts, (struct syms_text_row){path, changed, text});
}
