#include "collect/track/process_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/target/elf_image.h"
#include "common/target/proc_maps.h"

bool process_memory_read(struct process_memory *memory, uint32_t pid, uint64_t address, void *out,
                         size_t size)
{
    if (!pid || address > INT64_MAX)
        return false;
    if (memory->pid != pid) {
        process_memory_close(memory);
        char path[32];
        snprintf(path, sizeof path, "/proc/%" PRIu32 "/mem", pid);
        memory->pid = pid;
        memory->fd = open(path, O_RDONLY | O_CLOEXEC);
        memory->refused = memory->fd < 0 && (errno == EACCES || errno == EPERM);
    }
    return memory->fd >= 0 && pread(memory->fd, out, size, (off_t)address) == (ssize_t)size;
}

void process_memory_close(struct process_memory *memory)
{
    if (memory->pid)
        memory_close_at(&memory->fd);
    memory->pid = 0;
}

static struct error *find_vdso(void *context, const struct proc_mapping *mapping)
{
    if (!strcmp(mapping->path, "[vdso]"))
        *(struct proc_mapping *)context = *mapping;
    return NULL;
}

struct bytes process_memory_copy_vdso(uint32_t pid, uint64_t address, size_t size,
                                      struct arena *arena)
{
    /* Our own is the same image when the word sizes agree, and it cannot exit meanwhile. */
    struct proc_mapping own = {0};
    error_discard(proc_maps_read((uint32_t)getpid(), find_vdso, &own));
    uint8_t *image = arena_alloc(arena, size, 1);
    struct bytes copy = {image, size};
    if (own.readable && own.end - own.start == size &&
        (own.start > UINT32_MAX) == (address > UINT32_MAX)) {
        memcpy(image, (const void *)(uintptr_t)own.start, size);
        return copy;
    }
    CLEANUP(process_memory_close) struct process_memory memory = {0};
    if (process_memory_read(&memory, pid, address, image, size) &&
        elf_image_is_at(elf_source_memory(copy)))
        return copy;
    return (struct bytes){0};
}
