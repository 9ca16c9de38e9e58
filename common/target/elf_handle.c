#include "common/target/elf_handle.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

/* libelf can start at an offset only in memory. */
static struct bytes map_embedded(struct elf_source source, struct bytes *mapped)
{
    struct stat status;
    if (fstat(source.fd, &status) != 0 || (uint64_t)status.st_size <= source.offset)
        return (struct bytes){0};
    size_t before = source.offset % sysconf(_SC_PAGESIZE), size = status.st_size - source.offset;
    uint8_t *bytes = mmap(NULL, before + size, PROT_READ | PROT_WRITE, MAP_PRIVATE, source.fd,
                          source.offset - before);
    if (bytes == MAP_FAILED)
        return (struct bytes){0};
    *mapped = (struct bytes){bytes, before + size};
    return (struct bytes){bytes + before, size};
}

bool elf_handle_open(struct elf_source source, bool map, struct elf_handle *handle)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_libelf);
    struct bytes memory = source.offset ? map_embedded(source, &handle->mapped) : source.memory;
    handle->elf = memory.data || source.offset
                      ? elf_memory((char *)memory.data, memory.size)
                      : elf_begin(source.fd, map ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
    return elf_kind(handle->elf) == ELF_K_ELF;
}

void elf_handle_close(struct elf_handle *handle)
{
    elf_end(handle->elf);
    if (handle->mapped.data)
        munmap((void *)handle->mapped.data, handle->mapped.size);
    *handle = (struct elf_handle){0};
}
