#include "postproc/code/source.h"

size_t code_source_read(const struct code_source *source, uint64_t address, size_t size,
                        struct buffer *out)
{
    size_t done = 0;
    size = MIN_OF(size, UINT64_MAX - address);
    while (done < size) {
        size_t got = syms_read_code(source->syms, address + done, size - done, source->time, out);
        if (!got && source->read_pages)
            got = source->read_pages(source, address + done, size - done, out);
        if (!got)
            break;
        done += got;
    }
    return done;
}

bool code_source_guess_thumb(const struct code_source *source, uint64_t address)
{
    if (!machine_of(source->module.machine)->thumb)
        return false;
    AUTO_BUFFER struct buffer code = {0};
    code_source_read(source, address, 48, &code);
    return address % 4 || disassemble_looks_like_thumb(buffer_bytes(&code));
}

bool code_source_find(const struct code_source *source, uint64_t address, struct code_part *part)
{
    struct syms_function function;
    if (!syms_find_function(source->syms, address, source->time, &function))
        return false;
    *part = (struct code_part){function.start, function.end, function.owner, function.name != NULL,
                               function.flags & SYMS_FUNCTION_THUMB};
    /* Only a symbol records which of the two a function is. */
    if (!part->thumb && (!part->named || source->module.kind == MODULE_GENERATED))
        part->thumb = code_source_guess_thumb(source, part->start);
    return true;
}

static size_t read_image(void *context, uint64_t address, size_t size, struct buffer *out)
{
    return code_source_read(context, address, size, out);
}

static bool find_in_image(void *context, uint64_t address, struct code_part *part)
{
    return code_source_find(context, address, part);
}

struct code_image code_source_image(const struct code_source *source)
{
    struct code_image image = {.machine = source->module.machine,
                               .bits = source->module.bits,
                               .big_endian = source->module.big_endian,
                               .context = (void *)source,
                               .read = read_image,
                               .find = find_in_image};
    /* A vmlinux's code holds the addresses that it was linked at. */
    for (size_t i = 0; i < source->syms->layers.count && !image.slide; i++)
        image.slide = 0 - source->syms->layers.items[i].shift;
    return image;
}
