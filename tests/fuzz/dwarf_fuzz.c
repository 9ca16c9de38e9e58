#include "gensyms/dwarf/dwarf.h"
#include "tests/fuzz/layer_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void list_nothing(void *context, const struct debug_companion *wanted, struct arena *arena,
                         string_vector *paths)
{
    (void)context, (void)wanted, (void)arena, (void)paths;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct module_segment text = {.address = 0x1000, .name = ".text"};
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    AUTO_FREE char *image = must_copy(data, size);
    vector_push(&builder.functions, (struct syms_function_row){
                                        0x1000, 0x40, string_pool_add(&builder.strings, "_Z1fv")});
    elf_version(EV_CURRENT);
    struct debug_request request = {
        .elf = elf_memory(image, size),
        .path = "/dev/null/input", /* so that nothing is found beside it */
        .sections = &text,
        .section_count = 1,
        .full = size % 4,
        .addresses = &text.address,
        .address_count = 1,
        .add_functions = size % 3 == 0,
        .finder = {list_nothing},
        .workers = 1,
    };
    if (request.elf && debug_info_present(request.elf))
        error_discard(debug_info_read(&request, &builder));
    elf_end(request.elf);
    layer_check(&builder);
    return 0;
}
