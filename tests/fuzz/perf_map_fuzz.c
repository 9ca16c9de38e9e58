#include "gensyms/jit/readers.h"
#include "tests/fuzz/layer_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    struct jit_request request = {.path = "input", .contents = {data, size}};
    error_discard(jit_read_perf_map(&request, &builder));
    uint64_t end = 0;
    vector_each (row, &builder.functions) {
        layer_require(row->name && row->start >= end);
        end = row->start + row->size;
    }
    layer_check(&builder);
    return 0;
}
