/* The first bytes say where the table's parts are among the rest. */
#include "common/base/cursor.h"
#include "gensyms/read/go_functions.h"

#define FUNCTIONS_READ 16

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t read_memory(const void *context, uint64_t address, void *out, size_t size)
{
    const struct bytes *memory = context;
    if (address >= memory->size)
        return 0;
    size = MIN_OF(size, memory->size - address);
    memcpy(out, memory->data + address, size);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = {data, size};
    struct cursor in = cursor_over(input);
    struct go_memory memory = {read_memory, &input};
    unsigned form = cursor_u8(&in);
    struct go_table table = {form & 1, form & 2, form & 4 ? 4 : 1, cursor_u8(&in), .text = 0x1000};
    struct go_part *parts[] = {&table.names, &table.units, &table.files, &table.values,
                               &table.functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i]->address = cursor_u8(&in);
        parts[i]->size = size - MIN_OF(size, parts[i]->address);
    }
    AUTO_VECTOR go_run_vector runs = {0};
    AUTO_BUFFER struct buffer text = {0};
    struct go_function function;
    struct go_inlined_call call;
    for (uint32_t i = 0; i < MIN_OF(table.count, FUNCTIONS_READ); i++) {
        if (!go_function_read(&table, memory, i, &function))
            continue;
        go_function_index(&table, memory, function.entry);
        go_name(&table, memory, function.name, &text);
        go_runs(&table, memory, &function, function.files, &runs);
        go_file(&table, memory, &function, go_runs_at(&runs, function.entry), &text);
        go_runs(&table, memory, &function, function.inlines, &runs);
        go_inlined_call(&table, memory, &function, go_runs_at(&runs, function.entry), &call);
    }
    return 0;
}
