#include "gensyms/code/memory.h"

#include <limits.h>

#include "common/base/cursor.h"
#include "common/base/text.h"

static bool place_section(const struct elf_memory *memory, const GElf_Shdr *header, uint64_t *start)
{
    const struct code_request *request = memory->request;
    if (memory->header.e_type != ET_REL) {
        *start = header->sh_addr + request->slide;
        return true;
    }
    size_t names;
    if (elf_getshdrstrndx(request->elf, &names) != 0)
        return false;
    const char *name = elf_strptr(request->elf, names, header->sh_name);
    for (size_t i = 0; name && i < request->section_count; i++) {
        if (text_equal(request->sections[i].name, name)) {
            *start = request->sections[i].address;
            return true;
        }
    }
    return false;
}

static void add_section(struct elf_memory *memory, struct memory_section section,
                        const Elf_Data *data)
{
    if (!data || !data->d_buf || section.start + data->d_size < section.start) {
        memory->unreadable += section.executable;
        return;
    }
    section.bytes = (struct bytes){data->d_buf, data->d_size};
    vector_push(&memory->sections, section);
}

static void add_sections(struct elf_memory *memory)
{
    for (Elf_Scn *each = NULL; (each = elf_nextscn(memory->request->elf, each));) {
        GElf_Shdr header;
        struct memory_section section = {.index = elf_ndxscn(each)};
        if (!gelf_getshdr(each, &header) || !(header.sh_flags & SHF_ALLOC) || !header.sh_size ||
            header.sh_type != SHT_PROGBITS || !place_section(memory, &header, &section.start))
            continue;
        section.executable = header.sh_flags & SHF_EXECINSTR;
        add_section(memory, section, elf_rawdata(each, NULL));
    }
}

static void add_segments(struct elf_memory *memory)
{
    Elf *elf = memory->request->elf;
    GElf_Phdr header;
    for (int i = 0; i < MODULE_SEGMENTS_MAX && gelf_getphdr(elf, i, &header); i++) {
        struct memory_section section = {.start = header.p_vaddr + memory->request->slide,
                                         .executable = header.p_flags & PF_X};
        if (header.p_type == PT_LOAD && header.p_filesz)
            add_section(memory, section,
                        elf_getdata_rawchunk(elf, header.p_offset, header.p_filesz, ELF_T_BYTE));
    }
}

static int compare_sections(const void *a, const void *b)
{
    const struct memory_section *left = a, *right = b;
    return COMPARE(left->start, right->start);
}

bool elf_memory_open(const struct code_request *request, struct elf_memory *memory)
{
    *memory = (struct elf_memory){.request = request};
    if (!gelf_getehdr(request->elf, &memory->header))
        return false;
    memory->arch = elf_arch_of(memory->header.e_machine);
    if (elf_nextscn(request->elf, NULL))
        add_sections(memory);
    else
        add_segments(memory);
    vector_sort(&memory->sections, compare_sections);
    return true;
}

void elf_memory_free(struct elf_memory *memory)
{
    vector_free(&memory->sections);
    vector_free(&memory->patches);
}

const struct memory_section *elf_memory_section(const struct elf_memory *memory, uint64_t address)
{
    size_t low = 0, high = memory->sections.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (memory->sections.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct memory_section *section = low ? &memory->sections.items[low - 1] : NULL;
    return section && address - section->start < section->bytes.size ? section : NULL;
}

static const struct memory_section *section_by_index(const struct elf_memory *memory, size_t index)
{
    vector_each (section, &memory->sections)
        if (section->index == index)
            return section;
    return NULL;
}

static void add_module_patch(struct elf_memory *memory, const GElf_Rela *relocation,
                             const struct memory_section *patched, Elf_Data *symbols)
{
    GElf_Sym symbol;
    if (!gelf_getsym(symbols, GELF_R_SYM(relocation->r_info), &symbol))
        return;
    const struct memory_section *home = section_by_index(memory, symbol.st_shndx);
    const struct module_relocation *kind = memory->arch->module_relocations;
    for (; home && kind && kind->type; kind++) {
        if (kind->type != GELF_R_TYPE(relocation->r_info))
            continue;
        uint64_t address = patched->start + relocation->r_offset;
        uint64_t value = home->start + symbol.st_value + relocation->r_addend;
        value -= kind->relative ? address : 0;
        vector_push(&memory->patches,
                    (struct memory_patch){address, value >> kind->shift, kind->mask, kind->width});
    }
}

static void add_patches(struct elf_memory *memory, Elf_Scn *section, const GElf_Shdr *header)
{
    bool is_module = memory->header.e_type == ET_REL;
    const struct memory_section *patched = section_by_index(memory, header->sh_info);
    if (is_module ? !patched : !(header->sh_flags & SHF_ALLOC))
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(memory->request->elf, header->sh_link), NULL);
    uint8_t width = memory->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    GElf_Rela relocation;
    for (int i = 0; data && i < INT_MAX && gelf_getrela(data, i, &relocation); i++) {
        if (is_module)
            add_module_patch(memory, &relocation, patched, symbols);
        else if (memory->arch->relative && memory->arch->relative == GELF_R_TYPE(relocation.r_info))
            vector_push(&memory->patches,
                        (struct memory_patch){relocation.r_offset + memory->request->slide,
                                              relocation.r_addend, UINT64_MAX, width});
    }
}

static int compare_patches(const void *a, const void *b)
{
    const struct memory_patch *left = a, *right = b;
    return COMPARE(left->address, right->address);
}

/* Only RELA needs this: REL and RELR keep the link-time address in the place itself. */
static void read_patches(struct elf_memory *memory)
{
    memory->patches_read = true;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(memory->request->elf, each));) {
        GElf_Shdr header;
        if (gelf_getshdr(each, &header) && header.sh_type == SHT_RELA)
            add_patches(memory, each, &header);
    }
    vector_sort(&memory->patches, compare_patches);
}

static void apply_patches(const struct elf_memory *memory, uint64_t address, uint8_t *bytes,
                          size_t size)
{
    size_t low = 0, high = memory->patches.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (memory->patches.items[middle].address + 8 <= address)
            low = middle + 1;
        else
            high = middle;
    }
    bool big_endian = memory->header.e_ident[EI_DATA] == ELFDATA2MSB;
    for (; low < memory->patches.count && memory->patches.items[low].address < address + size;
         low++) {
        const struct memory_patch *patch = &memory->patches.items[low];
        for (unsigned i = 0; i < patch->width; i++) {
            uint64_t at = patch->address + i - address;
            unsigned shift = 8 * (big_endian ? patch->width - 1 - i : i);
            uint8_t mask = patch->mask >> shift;
            if (at < size)
                bytes[at] = (bytes[at] & ~mask) | (patch->value >> shift & mask);
        }
    }
}

size_t elf_memory_read(struct elf_memory *memory, uint64_t address, size_t size, struct buffer *out)
{
    const struct memory_section *section = elf_memory_section(memory, address);
    if (!section)
        return 0;
    struct cursor in = cursor_over(section->bytes);
    cursor_seek(&in, address - section->start);
    size = MIN_OF(size, cursor_left(&in));
    uint8_t *copy = buffer_reserve(out, size);
    cursor_copy(&in, copy, size);
    out->size += size;
    if (!section->executable || memory->header.e_type == ET_REL) {
        if (!memory->patches_read)
            read_patches(memory);
        apply_patches(memory, address, copy, size);
    }
    return size;
}

typedef VECTOR(struct mark {
    uint64_t address;
    bool is_data;
}) mark_vector;

static void add_marks(const struct elf_memory *memory, Elf *elf, mark_vector *marks)
{
    for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each));) {
        GElf_Shdr header;
        if (!gelf_getshdr(each, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        Elf_Data *data = elf_getdata(each, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (!name || name[0] != '$' || !name[1] || !strchr("adtx", name[1]) ||
                (name[2] && name[2] != '.'))
                continue;
            uint64_t base = memory->request->slide;
            if (memory->header.e_type == ET_REL) {
                const struct memory_section *home = section_by_index(memory, symbol.st_shndx);
                if (!home)
                    continue;
                base = home->start;
            }
            vector_push(marks, (struct mark){base + symbol.st_value, name[1] == 'd'});
        }
    }
}

static int compare_marks(const void *a, const void *b)
{
    const struct mark *left = a, *right = b;
    return left->address != right->address ? COMPARE(left->address, right->address)
                                           : COMPARE(right->is_data, left->is_data);
}

void elf_memory_data_in_code(const struct elf_memory *memory, code_range_vector *ranges)
{
    if (!memory->arch->mapping_symbols)
        return;
    AUTO_VECTOR mark_vector marks = {0};
    add_marks(memory, memory->request->elf, &marks);
    if (!marks.count && memory->request->symbols)
        add_marks(memory, memory->request->symbols, &marks);
    vector_sort(&marks, compare_marks);
    vector_each (mark, &marks) {
        const struct memory_section *section = elf_memory_section(memory, mark->address);
        if (!mark->is_data || !section || !section->executable)
            continue;
        uint64_t end = section->start + section->bytes.size;
        if (mark != vector_last(&marks))
            end = MIN_OF(end, mark[1].address);
        vector_push(ranges, (struct code_range){mark->address, end});
    }
    code_ranges_merge(ranges, 0);
}
