#include "collect/unwind/layout.h"

#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"

#define SEGMENT_ARM_EXIDX 0x70000001
#define SECTION_COMPRESSED 0x800
#define POINTER_PC_RELATIVE_32 0x1b
/* How far before an exported function its unnamed helper may start. */
#define STARTER_REACH 2048
#define ENTRY_REACH 48
#define LOADER_ENTRY_REACH 192

size_t unwind_file_read(const struct unwind_file *file, uint64_t offset, void *out, size_t size)
{
    if (file->image.size) {
        if (offset >= file->image.size)
            return 0;
        size = MIN_OF(size, file->image.size - offset);
        memcpy(out, file->image.data + offset, size);
        return size;
    }
    ssize_t got = pread(file->fd, out, size, (off_t)(file->offset + offset));
    return got < 0 ? 0 : (size_t)got;
}

size_t layout_read_at(const struct layout *layout, const struct unwind_file *file, uint64_t address,
                      void *out, size_t size)
{
    vector_each (segment, &layout->segments) {
        uint64_t into = address - segment->address;
        if (into < segment->size)
            return unwind_file_read(file, segment->offset + into, out,
                                    (size_t)MIN_OF(size, segment->size - into));
    }
    return 0;
}

bool layout_address_of(const struct layout *layout, uint64_t offset, uint64_t *address)
{
    vector_each (segment, &layout->segments) {
        if (offset - segment->offset < segment->size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

const struct extent *layout_stubs_at(const struct layout *layout, uint64_t address)
{
    vector_each (stubs, &layout->stubs)
        if (extent_holds(stubs, address))
            return stubs;
    return NULL;
}

/* Returns whether the file names an interpreter. */
static bool read_segments(Elf *elf, struct layout *layout)
{
    size_t count = 0;
    bool interpreted = false;
    if (elf_getphdrnum(elf, &count) != 0)
        return false;
    for (size_t i = 0; i < MIN_OF(count, MODULE_SEGMENTS_MAX); i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, (int)i, &header))
            break;
        struct extent extent = {header.p_vaddr, header.p_offset, header.p_filesz};
        if (header.p_type == PT_LOAD)
            vector_push(&layout->segments, extent);
        else if (header.p_type == PT_GNU_EH_FRAME)
            layout->eh_frame_hdr = extent;
        else if (header.p_type == SEGMENT_ARM_EXIDX && machine_of(layout->arch->machine)->exidx)
            layout->exidx = extent;
        interpreted |= header.p_type == PT_INTERP;
    }
    return interpreted;
}

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && !text_equal(name, *names))
        names++;
    return *names != NULL;
}

static bool function_at(Elf_Data *symbols, size_t index, const struct layout *layout,
                        GElf_Sym *symbol)
{
    if (!gelf_getsym(symbols, (int)index, symbol))
        return false;
    symbol->st_value &= ~(uint64_t)layout->arch->mode_mask;
    return GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
}

/*
 * glibc does not export the functions that call main and a thread's function, but each lies right
 * before an exported one of its source file.
 */
static void read_starters(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
                          struct layout *layout)
{
    static const char *const exported[] = {"__libc_start_main", "pthread_create", NULL};
    static const char *const local[] = {"__libc_start_main", "__libc_start_call_main",
                                        "start_thread", NULL};
    bool dynamic = header->sh_type == SHT_DYNSYM;
    Elf_Data *symbols = elf_getdata(section, NULL);
    size_t count = symbols ? symbols->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT) : 0;
    GElf_Sym symbol, other;
    for (size_t i = 0; i < count && layout->starters.count < 16; i++) {
        if (!function_at(symbols, i, layout, &symbol) ||
            !is_one_of(elf_strptr(elf, header->sh_link, symbol.st_name),
                       dynamic ? exported : local))
            continue;
        uint64_t start = symbol.st_value - (dynamic ? MIN_OF(symbol.st_value, STARTER_REACH) : 0);
        for (size_t j = 0; dynamic && j < count; j++)
            if (function_at(symbols, j, layout, &other) && other.st_value < symbol.st_value)
                start = MAX_OF(start, MIN_OF(other.st_value + other.st_size, symbol.st_value));
        vector_push(&layout->starters,
                    (struct extent){start, 0, symbol.st_value + symbol.st_size - start});
    }
}

static void read_sections(Elf *elf, uint32_t starters_type, struct layout *layout)
{
    static const char *const stubs[] = {".plt", ".plt.sec", ".plt.got", ".iplt", NULL};
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        struct extent extent = {header.sh_addr, header.sh_offset, header.sh_size};
        if (text_equal(name, ".eh_frame")) {
            layout->eh_frame = extent;
        } else if (text_equal(name, ".debug_frame") || text_equal(name, ".zdebug_frame")) {
            layout->debug_frame = extent;
            layout->debug_frame_compressed = header.sh_flags & SECTION_COMPRESSED;
            layout->debug_frame_gnu_zlib = name[1] == 'z';
        } else if (is_one_of(name, stubs) && (header.sh_flags & SHF_EXECINSTR)) {
            vector_push(&layout->stubs, extent);
        } else if (starters_type != SHT_NULL && header.sh_type == starters_type) {
            read_starters(elf, section, &header, layout);
        }
    }
}

/* Without section headers, .eh_frame is where its index says, and ends with its segment. */
static void find_eh_frame(const struct unwind_file *file, struct layout *layout)
{
    uint8_t start[8];
    if (unwind_file_read(file, layout->eh_frame_hdr.offset, start, sizeof start) < sizeof start ||
        start[1] != POINTER_PC_RELATIVE_32)
        return;
    struct cursor in = {.data = start + 4, .size = 4, .big_endian = layout->arch->big_endian};
    uint64_t address = layout->eh_frame_hdr.address + 4 + (uint64_t)(int32_t)cursor_u32(&in);
    vector_each (segment, &layout->segments) {
        uint64_t into = address - segment->address;
        if (into < segment->size)
            layout->eh_frame =
                (struct extent){address, segment->offset + into, segment->size - into};
    }
}

static bool read_elf(Elf *elf, const struct module_info *module, struct layout *layout)
{
    GElf_Ehdr header;
    if (!elf || elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header))
        return false;
    layout->arch = unwind_arch_of_elf(header.e_machine, gelf_getclass(elf) == ELFCLASS64 ? 64 : 32);
    if (!layout->arch || layout->arch->big_endian != (header.e_ident[EI_DATA] == ELFDATA2MSB))
        return false;
    bool interpreted = read_segments(elf, layout);
    const char *name = text_base_name(module->path);
    bool is_loader = text_starts_with(name, "ld-") || text_starts_with(name, "ld64.so") ||
                     text_starts_with(name, "ld.so");
    bool is_libc = text_starts_with(name, "libc.so") || text_starts_with(name, "libc-") ||
                   text_starts_with(name, "libpthread");
    bool is_program = module->kind == MODULE_USER || header.e_type == ET_EXEC;
    /* A library's entry is often just the start of its code. */
    if (is_program || is_loader || (interpreted && !is_libc))
        layout->entry = (struct extent){header.e_entry & ~(uint64_t)layout->arch->mode_mask, 0,
                                        is_loader ? LOADER_ENTRY_REACH : ENTRY_REACH};
    read_sections(elf,
                  is_libc                      ? SHT_DYNSYM
                  : is_program && !interpreted ? SHT_SYMTAB
                                               : SHT_NULL,
                  layout);
    return true;
}

static bool read_and_end(Elf *elf, const struct module_info *module, struct layout *layout)
{
    bool read = read_elf(elf, module, layout);
    elf_end(elf);
    return read;
}

/* libelf can start at an offset only in memory, so a file inside an archive is mapped briefly. */
static bool read_embedded(const struct unwind_file *file, uint64_t size,
                          const struct module_info *module, struct layout *layout)
{
    void *bytes = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file->fd,
                       (off_t)file->offset);
    if (bytes == MAP_FAILED)
        return false;
    bool read = read_and_end(elf_memory(bytes, (size_t)size), module, layout);
    munmap(bytes, (size_t)size);
    return read;
}

static void drop_if_outside(struct extent *extent, uint64_t file_size)
{
    if (extent->offset > file_size || extent->size > file_size - extent->offset)
        extent->size = 0;
}

bool layout_read(const struct unwind_file *file, const struct module_info *module,
                 struct layout *layout)
{
    uint64_t size = file->image.size;
    bool read;
    elf_version(EV_CURRENT);
    if (size) {
        AUTO_FREE char *copy = must_copy(file->image.data, file->image.size);
        read = read_and_end(elf_memory(copy, file->image.size), module, layout);
    } else {
        struct stat status;
        if (fstat(file->fd, &status) != 0 || (uint64_t)status.st_size <= file->offset)
            return false;
        size = (uint64_t)status.st_size - file->offset;
        read = file->offset ? read_embedded(file, size, module, layout)
                            : read_and_end(elf_begin(file->fd, ELF_C_READ, NULL), module, layout);
    }
    if (read && !layout->eh_frame.size && layout->eh_frame_hdr.size)
        find_eh_frame(file, layout);
    drop_if_outside(&layout->eh_frame, size);
    drop_if_outside(&layout->eh_frame_hdr, size);
    drop_if_outside(&layout->debug_frame, size);
    drop_if_outside(&layout->exidx, size);
    return read;
}

void layout_free(struct layout *layout)
{
    vector_free(&layout->segments);
    vector_free(&layout->stubs);
    vector_free(&layout->starters);
}
