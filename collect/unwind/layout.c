#include "collect/unwind/layout.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/target/elf_handle.h"

#define SEGMENT_ARM_EXIDX 0x70000001
#define SECTION_COMPRESSED 0x800
/* How far before an exported function its unnamed helper may start. */
#define STARTER_REACH 2048
#define ENTRY_REACH 60
#define LOADER_ENTRY_REACH 192

size_t unwind_file_read(const struct elf_source *file, uint64_t offset, void *out, size_t size)
{
    if (file->memory.size) {
        if (offset >= file->memory.size)
            return 0;
        size = MIN_OF(size, file->memory.size - offset);
        memcpy(out, file->memory.data + offset, size);
        return size;
    }
    ssize_t got = pread(file->fd, out, size, (off_t)(file->offset + offset));
    return got < 0 ? 0 : (size_t)got;
}

size_t layout_read_at(const struct layout *layout, const struct elf_source *file, uint64_t address,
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
        } else if (text_equal(name, ".gnu_debuglink")) {
            layout->debuglink = extent;
        } else if (is_one_of(name, stubs) && (header.sh_flags & SHF_EXECINSTR)) {
            vector_push(&layout->stubs, extent);
        } else if (starters_type != SHT_NULL && header.sh_type == starters_type) {
            read_starters(elf, section, &header, layout);
        }
    }
}

static void read_index(const struct elf_source *file, struct layout *layout)
{
    uint8_t start[EH_INDEX_HEADER_SIZE];
    struct cursor in = {start,
                        unwind_file_read(file, layout->eh_frame_hdr.offset, start, sizeof start),
                        .big_endian = layout->arch->big_endian};
    if (error_discard(
            eh_index_read(in, layout->eh_frame_hdr.address, layout->arch->word, &layout->index)) ||
        layout->eh_frame.size)
        return;
    /* Without section headers, .eh_frame is where its index says, and ends with its segment. */
    uint64_t address = layout->index.entries;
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
    if (!gelf_getehdr(elf, &header))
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

static void drop_if_outside(struct extent *extent, uint64_t file_size)
{
    if (extent->offset > file_size || extent->size > file_size - extent->offset)
        extent->size = 0;
}

bool layout_read(const struct elf_source *file, const struct module_info *module,
                 struct layout *layout)
{
    CLEANUP(elf_handle_close) struct elf_handle handle = {0};
    struct stat status;
    if ((!file->memory.data && fstat(file->fd, &status) != 0) ||
        !elf_handle_open(*file, false, &handle) || !read_elf(handle.elf, module, layout))
        return false;
    uint64_t size = file->memory.data ? file->memory.size : status.st_size - file->offset;
    layout->path = must_strdup(module->path);
    layout->identity = module->identity;
    if (layout->eh_frame_hdr.size)
        read_index(file, layout);
    drop_if_outside(&layout->eh_frame, size);
    drop_if_outside(&layout->eh_frame_hdr, size);
    drop_if_outside(&layout->debug_frame, size);
    drop_if_outside(&layout->exidx, size);
    return true;
}

void layout_free(struct layout *layout)
{
    vector_free(&layout->segments);
    vector_free(&layout->stubs);
    vector_free(&layout->starters);
    free(layout->path);
    *layout = (struct layout){0};
}
