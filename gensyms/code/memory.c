#include "gensyms/code/memory.h"

#include "gensyms/read/symbol_table.h"

static void add_section(struct elf_memory *memory, struct memory_section section, struct cursor in)
{
    section.bytes = (struct bytes){in.data, in.size};
    if (in.failure || section.start + in.size < section.start)
        memory->unreadable += section.executable;
    else
        vector_push(&memory->sections, section);
}

static void add_sections(struct elf_memory *memory, const struct elf_object *elf)
{
    const struct placement *placement = &memory->request->placement;
    vector_each (each, &elf->sections) {
        const GElf_Shdr *header = &each->header;
        struct memory_section section = {.start = header->sh_addr + placement->bias,
                                         .index = each - elf->sections.items,
                                         .executable = header->sh_flags & SHF_EXECINSTR};
        if (header->sh_flags & SHF_ALLOC && header->sh_size && header->sh_type == SHT_PROGBITS &&
            (elf->image.type != ET_REL || placement_find(placement, each->name, &section.start)))
            add_section(memory, section, elf_object_contents(elf, each));
    }
}

static void add_segments(struct elf_memory *memory, const struct elf_object *elf)
{
    for (size_t i = 0; i < elf->image.module.segment_count; i++) {
        const struct module_segment *segment = &elf->image.module.segments[i];
        struct memory_section section = {.start =
                                             segment->address + memory->request->placement.bias,
                                         .executable = segment->flags & PF_X};
        if (segment->size)
            add_section(memory, section, elf_object_loaded_at(elf, segment->address));
    }
}

static int compare_sections(const void *a, const void *b)
{
    const struct memory_section *left = a, *right = b;
    return COMPARE(left->start, right->start);
}

void elf_memory_open(const struct code_request *request, struct elf_memory *memory)
{
    *memory = (struct elf_memory){.request = request};
    (request->elf->sections.count > 1 ? add_sections : add_segments)(memory, request->elf);
    vector_sort(&memory->sections, compare_sections);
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

static void add_module_patch(struct elf_memory *memory, const struct relocation *relocation,
                             const struct memory_section *patched,
                             const struct symbol_table *symbols)
{
    struct table_symbol symbol;
    if (!symbol_table_get(symbols, relocation->symbol, &symbol))
        return;
    const struct memory_section *home = section_by_index(memory, symbol.section);
    const struct module_relocation *kind = memory->request->elf->arch->module_relocations;
    for (; home && kind && kind->type; kind++) {
        if (kind->type != relocation->type)
            continue;
        uint64_t address = patched->start + relocation->offset;
        uint64_t value = home->start + symbol.value + relocation->addend;
        value -= kind->relative ? address : 0;
        vector_push(&memory->patches,
                    (struct memory_patch){address, value >> kind->shift, kind->mask, kind->width});
    }
}

static void add_patches(struct elf_memory *memory, const struct object_section *section)
{
    const struct elf_object *elf = memory->request->elf;
    bool is_module = elf->image.type == ET_REL;
    const struct memory_section *patched = section_by_index(memory, section->header.sh_info);
    struct symbol_table symbols;
    error_discard(symbol_table_static(elf, &symbols));
    if (is_module ? !patched : !(section->header.sh_flags & SHF_ALLOC))
        return;
    struct cursor in = elf_object_contents(elf, section);
    for (struct relocation each; elf_object_next_relocation(elf, section, &in, &each);) {
        if (is_module)
            add_module_patch(memory, &each, patched, &symbols);
        else if (each.type && each.type == elf->arch->relative)
            vector_push(&memory->patches,
                        (struct memory_patch){each.offset + memory->request->placement.bias,
                                              each.addend, UINT64_MAX, elf_object_word(elf)});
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
    vector_each (section, &memory->request->elf->sections)
        if (section->header.sh_type == SHT_RELA)
            add_patches(memory, section);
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
    bool big_endian = memory->request->elf->image.module.big_endian;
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
    if (!section->executable || memory->request->elf->image.type == ET_REL) {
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

static void add_marks(const struct elf_memory *memory, const struct elf_object *elf,
                      mark_vector *marks)
{
    struct symbol_table table;
    struct table_symbol symbol;
    error_discard(symbol_table_static(elf, &table));
    for (size_t i = 0; symbol_table_get(&table, i, &symbol); i++) {
        const char *name = symbol.name;
        if (name[0] != '$' || !name[1] || !strchr("adtx", name[1]) || (name[2] && name[2] != '.'))
            continue;
        uint64_t base = memory->request->placement.bias;
        if (memory->request->elf->image.type == ET_REL) {
            const struct memory_section *home = section_by_index(memory, symbol.section);
            if (!home)
                continue;
            base = home->start;
        }
        vector_push(marks, (struct mark){base + symbol.value, name[1] == 'd'});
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
    if (!memory->request->elf->arch->mapping_symbols)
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
