/* An ELF file's identity, then its symbols, unwind tables, PLT and MiniDebugInfo. */
#include "gensyms/read/functions.h"
#include "gensyms/read/vmlinux.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE uint8_t *copy = must_copy(data, size);
    AUTO(elf_object) struct elf_object *object = NULL;
    if (error_discard(elf_object_view("input", (struct bytes){copy, size}, &object)) ||
        error_discard(elf_object_load(object)))
        return 0;
    struct vmlinux_anchors anchors;
    vmlinux_read_anchors(object, &anchors);

    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    AUTO_VECTOR range_vector frames = {0};
    struct module_segment text = {.address = 0x1000, .name = ".text"};
    builder.header.module.path = size % 2 ? "[vdso]" : "input";
    functions_add_named(&(struct function_sources){object, object, {0, &text, 1}}, &frames,
                        &builder);
    functions_add_unnamed(&frames, 0, &builder);
    uint64_t end = 0;
    vector_each (row, &builder.functions) {
        if (row->start < end || !row->size)
            abort();
        end = row->start + row->size;
    }
    return 0;
}
