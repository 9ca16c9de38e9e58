#include "gensyms/jit/readers.h"
#include "tests/fuzz/layer_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool starts_before_end(const struct syms_function_row *a, const struct syms_function_row *b)
{
    return a->start < b->start + b->size && (!b->when.until || a->when.from < b->when.until);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    struct jit_request request = {"input", {data, size}, .monotonic = size % 4, .full = true};
    error_discard(jit_read_jitdump(&request, &builder));
    vector_each (a, &builder.functions)
        vector_each (b, &builder.functions)
            layer_require(a == b || !starts_before_end(a, b) || !starts_before_end(b, a));
    layer_check(&builder);
    return 0;
}
