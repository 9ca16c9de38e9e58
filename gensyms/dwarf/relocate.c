#include "gensyms/dwarf/relocate.h"

#include "common/base/text.h"
#include "gensyms/read/symbol_table.h"

#define DISCARDED (UINT64_MAX - 1)

struct linking {
    const struct elf_object *elf;
    u64_vector addresses; /* by section */
    struct symbol_table symbols;
    uint8_t *bytes;
    size_t size;
};

static void place_sections(const struct elf_object *elf, const struct placement *placement,
                           u64_vector *addresses)
{
    const struct module_segment *placed = placement->sections;
    size_t count = placement->section_count;
    /* Of several sections with one name, an address can only mean the first. */
    AUTO_FREE bool *taken = must_calloc(count + 1, sizeof *taken);
    vector_each (section, &elf->sections) {
        const GElf_Shdr *header = &section->header;
        uint64_t address = addresses->count ? 0 : DISCARDED;
        if (addresses->count && header->sh_flags & SHF_ALLOC) {
            size_t i = 0;
            while (i < count && (taken[i] || !text_equal(placed[i].name, section->name)))
                i++;
            taken[i] = true;
            address = i < count ? placed[i].address : header->sh_addr ? header->sh_addr : DISCARDED;
        }
        vector_push(addresses, address);
    }
}

static struct error *apply(const struct linking *linking, const struct relocation *relocation)
{
    const struct elf_arch *arch = linking->elf->arch;
    uint32_t type = relocation->type;
    /* The other kinds belong to variables. */
    if (!type || (type != arch->absolute32 && type != arch->absolute64))
        return NULL;
    unsigned width = type == arch->absolute32 ? 4 : 8;
    struct cursor in = {linking->bytes, linking->size,
                        .big_endian = linking->elf->image.module.big_endian};
    cursor_seek(&in, relocation->offset);
    uint64_t in_place = cursor_uint(&in, width);
    struct table_symbol symbol;
    if (in.failure || !symbol_table_get(&linking->symbols, relocation->symbol, &symbol))
        return error_new("a relocation is damaged");

    uint64_t value = symbol.absolute ? 0
                     : symbol.section < linking->addresses.count
                         ? linking->addresses.items[symbol.section]
                         : DISCARDED;
    if (value != DISCARDED)
        value += symbol.value + (relocation->has_addend ? relocation->addend : in_place);
    for (unsigned i = 0; i < width; i++, value >>= 8)
        linking->bytes[relocation->offset + (in.big_endian ? width - 1 - i : i)] = value;
    return NULL;
}

static const struct object_section *relocations_of(const struct elf_object *elf,
                                                   const struct object_section *target)
{
    vector_each (section, &elf->sections)
        if ((section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL) &&
            elf_object_section_at(elf, section->header.sh_info) == target)
            return section;
    return NULL;
}

struct error *debug_relocate(const struct elf_object *elf, const struct object_section *target,
                             const struct placement *placement, uint8_t *bytes, size_t size)
{
    const struct object_section *section = relocations_of(elf, target);
    if (!section)
        return NULL;
    if (!elf->arch->absolute32)
        return error_new("the relocations of ELF machine %u are not supported",
                         elf->image.module.machine);
    struct linking linking = {elf, .bytes = bytes, .size = size};
    struct cursor in = elf_object_contents(elf, section);
    error_discard(symbol_table_static(elf, &linking.symbols)); /* names are not needed */
    if (in.failure)
        return error_new("its relocations cannot be read");
    place_sections(elf, placement, &linking.addresses);
    struct error *error = NULL;
    for (struct relocation each; !error && elf_object_next_relocation(elf, section, &in, &each);)
        error = apply(&linking, &each);
    vector_free(&linking.addresses);
    return error;
}
