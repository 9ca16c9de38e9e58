/* CPython, which under -X perf calls its loop through a generated stub for each function. */
#include "collect/python/image.h"
#include "collect/unwind/runtime.h"

static const void *open_image(const struct runtime_file *file, struct arena *arena)
{
    struct python_image image;
    return python_image_read(*file->source, false, &image) ? arena_copy(arena, &image, sizeof image)
                                                           : NULL;
}

static bool describe(const struct runtime_file *file, uint64_t address, bool is_return,
                     struct site *site)
{
    const struct python_image *image = file->state;
    if (address - is_return - image->loop < image->loop_size)
        site->flags |= SITE_TRAMPOLINED;
    return false;
}

const struct runtime runtime_cpython = {open_image, describe};
