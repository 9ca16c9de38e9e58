#include "gensyms/read/kallsyms_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(kallsyms_table_free) struct kallsyms_table table = {0};
    buffer_append(&table.text, data, size);
    if (error_discard(kallsyms_table_parse(&table)))
        return 0;
    kallsyms_identity(&table.start, (struct bytes){0}, "boot");
    vector_each (name, &table.modules.strings)
        kallsyms_table_module_base(&table, *name);
    vector_each (functions, &table.functions) {
        uint64_t end = 0;
        vector_each (function, functions) {
            if (function->start < end || !function->size)
                abort();
            end = function->start + function->size;
        }
    }
    return 0;
}
