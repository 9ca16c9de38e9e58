#include "gensyms/dwarf/dwarf.h"
#include "gensyms/dwarf/package.h"
#include "tests/fuzz/layer_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void list_nothing(void *context, const struct debug_companion *wanted, struct arena *arena,
                         string_vector *paths)
{
    (void)context, (void)wanted, (void)arena, (void)paths;
}

static void read_as_package(const struct elf_object *elf)
{
    CLEANUP(debug_package_free) struct debug_package package = {0};
    if (error_discard(debug_package_open(elf, 1, &package)))
        return;
    for (size_t i = 0; i < MIN_OF(package.rows.count, 16); i++) {
        AUTO(debug_file) struct debug_file *file = NULL;
        error_discard(debug_package_extract(&package, package.rows.items[i].a, &file));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct module_segment text = {.address = 0x1000, .name = ".text"};
    AUTO_SYMS_BUILDER struct syms_builder builder = {0};
    AUTO_FREE uint8_t *image = must_copy(data, size);
    vector_push(&builder.functions, (struct syms_function_row){
                                        0x1000, 0x40, string_pool_add(&builder.strings, "_Z1fv")});
    AUTO(elf_object) struct elf_object *elf = NULL;
    /* Nothing can be found beside this path. */
    if (error_discard(elf_object_view("/dev/null/input", (struct bytes){image, size}, &elf)) ||
        error_discard(elf_object_map(elf)))
        return 0;
    struct debug_request request = {
        .elf = elf,
        .placement = {0, &text, 1},
        .full = size % 4,
        .addresses = &text.address,
        .address_count = 1,
        .add_functions = size % 3 == 0,
        .finder = {list_nothing},
        .workers = 1,
    };
    if (debug_info_present(request.elf))
        error_discard(debug_info_read(&request, &builder));
    read_as_package(elf);
    layer_check(&builder);
    return 0;
}
