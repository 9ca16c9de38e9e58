#include "common/jumps/patterns.h"

const struct jump_arch *jump_arch_of(const struct code_image *image)
{
    static const struct jump_arch none, *const all[] = {&jumps_x86,     &jumps_arm64, &jumps_arm,
                                                        &jumps_powerpc, &jumps_s390,  &jumps_riscv};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i]->family == machine_of(image->machine)->family)
            return all[i];
    return &none;
}

uint64_t scan_uint(const struct scan *scan, size_t offset, unsigned width)
{
    if (offset >= scan->code.size)
        return 0;
    struct cursor in = cursor_over(scan->code);
    in.big_endian = scan->big_endian;
    in.at = offset;
    return cursor_uint(&in, width);
}

bool image_read_pointer(const struct code_image *image, uint64_t address, uint64_t *value)
{
    AUTO_BUFFER struct buffer bytes = {0};
    unsigned width = format_absolute(image).width;
    image->read(image->context, address, width, &bytes);
    struct cursor in = cursor_over(buffer_bytes(&bytes));
    in.big_endian = image->big_endian;
    *value = cursor_uint(&in, width) + image->slide;
    return !in.failure;
}

void patterns_add_address(struct patterns *found, const struct scan *scan, size_t offset,
                          unsigned reg, uint64_t address)
{
    if (scan->image->bits == 32)
        address &= UINT32_MAX;
    vector_push(
        &found->addresses,
        (struct table_address){.at = scan->address + offset, .address = address, .reg = reg});
}

struct scan scan_part(const struct code_image *image, struct code_part part, struct buffer *storage)
{
    storage->size = 0;
    image->read(image->context, part.start, MIN_OF(part.end - part.start, OUTLINE_BYTES_MAX),
                storage);
    return (struct scan){image, part.start, buffer_bytes(storage), part.thumb,
                         machine_code_is_big_endian(machine_of(image->machine), image->big_endian)};
}
