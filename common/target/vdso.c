#include "common/target/vdso.h"

#include "common/base/input_file.h"
#include "common/target/proc_maps.h"

#define VDSO_SIZE_MAX (1u << 20)

static struct error *on_mapping(void *context, const struct proc_mapping *mapping)
{
    if (strcmp(mapping->path, "[vdso]") == 0)
        *(struct proc_mapping *)context = *mapping;
    return NULL;
}

bool vdso_read(uint32_t pid, struct buffer *image)
{
    struct proc_mapping mapping = {0};
    AUTO_FREE char *path = must_format("/proc/%u/mem", pid);
    AUTO_CLOSE int fd = -1;
    if (error_discard(input_open_regular(path, 0, &fd, NULL)) ||
        error_discard(proc_maps_read(pid, on_mapping, &mapping)))
        return false;
    uint64_t size = mapping.end - mapping.start;
    if (!size || size > VDSO_SIZE_MAX ||
        error_discard(input_read_at(fd, mapping.start, buffer_reserve(image, size), size)))
        return false;
    image->size = size;
    return true;
}
