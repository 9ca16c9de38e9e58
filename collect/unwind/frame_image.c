#include "collect/unwind/frame_image.h"

#include <sys/mman.h>

#define NAMES_AT 512
#define CONTENTS_AT 1024
#define SECTION_SIZE_MAX (UINT64_C(1) << 29)

struct pen {
    uint8_t *at;
    const struct unwind_arch *arch;
};

static void put(struct pen *pen, uint64_t value, unsigned width)
{
    for (unsigned i = 0; i < width; i++)
        *pen->at++ = (uint8_t)(value >> 8 * (pen->arch->big_endian ? width - 1 - i : i));
}

static void put_word(struct pen *pen, uint64_t value)
{
    put(pen, value, pen->arch->word);
}

static void put_file_header(struct pen *pen, size_t section_count)
{
    bool wide = pen->arch->word == 8;
    size_t size = wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    memcpy(pen->at, ELFMAG, SELFMAG);
    pen->at[EI_CLASS] = wide ? ELFCLASS64 : ELFCLASS32;
    pen->at[EI_DATA] = pen->arch->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    pen->at[EI_VERSION] = EV_CURRENT;
    pen->at += EI_NIDENT;
    put(pen, ET_DYN, 2);
    put(pen, pen->arch->cfi_machine, 2);
    put(pen, EV_CURRENT, 4);
    put_word(pen, 0);    /* entry */
    put_word(pen, 0);    /* program headers */
    put_word(pen, size); /* section headers */
    put(pen, 0, 4);      /* flags */
    put(pen, size, 2);
    put(pen, 0, 4); /* size and count of program headers */
    put(pen, wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), 2);
    put(pen, section_count, 2);
    put(pen, 1, 2); /* the section of names */
}

static void put_section_header(struct pen *pen, size_t name, uint32_t type, uint64_t flags,
                               struct extent extent)
{
    put(pen, name, 4);
    put(pen, type, 4);
    put_word(pen, flags);
    put_word(pen, extent.address);
    put_word(pen, extent.offset);
    put_word(pen, extent.size);
    put(pen, 0, 8);   /* link and info */
    put_word(pen, 0); /* alignment */
    put_word(pen, 0); /* entry size */
}

static size_t padded(uint64_t size)
{
    return (size_t)(size + 15) & ~(size_t)15;
}

bool frame_image_open(struct frame_image *image, const struct unwind_arch *arch,
                      struct frame_section *sections, size_t count)
{
    size_t size = CONTENTS_AT;
    for (size_t i = 0; i < count; i++) {
        if (sections[i].source.size > SECTION_SIZE_MAX)
            return false;
        size += padded(sections[i].source.size);
    }
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
#ifdef MADV_NOHUGEPAGE
    madvise(bytes, size, MADV_NOHUGEPAGE);
#endif
    struct pen pen = {bytes, arch};
    put_file_header(&pen, count + 2);
    put_section_header(&pen, 0, SHT_NULL, 0, (struct extent){0});
    put_section_header(&pen, 0, SHT_STRTAB, 0,
                       (struct extent){0, NAMES_AT, CONTENTS_AT - NAMES_AT});
    size_t name_at = 1, contents_at = CONTENTS_AT;
    for (struct frame_section *section = sections; section < sections + count; section++) {
        struct extent extent = {section->source.address, contents_at, section->source.size};
        size_t name_size = strlen(section->name) + 1;
        put_section_header(&pen, name_at, SHT_PROGBITS, section->flags, extent);
        memcpy(bytes + NAMES_AT + name_at, section->name, name_size);
        section->bytes = bytes + contents_at;
        name_at += name_size;
        contents_at += padded(extent.size);
    }
    *image = (struct frame_image){bytes, size};
    return elf_handle_open(elf_source_memory((struct bytes){bytes, size}), true, &image->handle);
}

void frame_image_close(struct frame_image *image)
{
    elf_handle_close(&image->handle);
    if (image->bytes)
        munmap(image->bytes, image->size);
    *image = (struct frame_image){0};
}
