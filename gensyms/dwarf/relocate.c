#include "gensyms/dwarf/relocate.h"

#include <limits.h>

#include "common/base/text.h"
#include "gensyms/arch/arch.h"
#include "gensyms/dwarf/sections.h"

#define DISCARDED (UINT64_MAX - 1)

struct linking {
    const struct elf_arch *arch;
    bool big_endian;
    u64_vector addresses; /* by section */
    Elf_Data *symbols, *wide_indexes;
    uint8_t *bytes;
    size_t size;
};

static void place_sections(Elf *elf, const struct module_segment *placed, size_t count,
                           u64_vector *addresses)
{
    /* Of several sections with one name, an address can only mean the first. */
    AUTO_FREE bool *taken = must_calloc(count + 1, sizeof *taken);
    vector_push(addresses, DISCARDED);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        uint64_t address = 0;
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC) {
            const char *name = debug_section_name(elf, &header);
            size_t i = 0;
            while (i < count && (taken[i] || !text_equal(placed[i].name, name)))
                i++;
            taken[i] = true;
            address = i < count ? placed[i].address : header.sh_addr ? header.sh_addr : DISCARDED;
        }
        vector_push(addresses, address);
    }
}

static struct error *apply(const struct linking *linking, const GElf_Rela *relocation,
                           bool addend_in_place)
{
    uint32_t type = GELF_R_TYPE(relocation->r_info);
    /* The other kinds belong to variables. */
    if (!type || (type != linking->arch->absolute32 && type != linking->arch->absolute64))
        return NULL;
    unsigned width = type == linking->arch->absolute32 ? 4 : 8;
    struct cursor in = cursor_over((struct bytes){linking->bytes, linking->size});
    in.big_endian = linking->big_endian;
    cursor_seek(&in, relocation->r_offset);
    uint64_t in_place = cursor_uint(&in, width);
    GElf_Sym symbol;
    Elf32_Word wide_index = 0;
    if (in.failure || GELF_R_SYM(relocation->r_info) > INT_MAX ||
        !gelf_getsymshndx(linking->symbols, linking->wide_indexes, GELF_R_SYM(relocation->r_info),
                          &symbol, &wide_index))
        return error_new("a relocation is damaged");

    size_t section = symbol.st_shndx == SHN_XINDEX ? wide_index : symbol.st_shndx;
    uint64_t value = symbol.st_shndx == SHN_ABS           ? 0
                     : section < linking->addresses.count ? linking->addresses.items[section]
                                                          : DISCARDED;
    if (value != DISCARDED)
        value += symbol.st_value + (addend_in_place ? in_place : (uint64_t)relocation->r_addend);
    for (unsigned i = 0; i < width; i++, value >>= 8)
        linking->bytes[relocation->r_offset + (linking->big_endian ? width - 1 - i : i)] = value;
    return NULL;
}

static Elf_Data *wide_indexes_of(Elf *elf, size_t symbol_table)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB_SHNDX &&
            header.sh_link == symbol_table)
            return elf_getdata(section, NULL);
    return NULL;
}

static struct error *apply_section(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
                                   struct linking *linking)
{
    Elf_Data *data = elf_getdata(section, NULL);
    linking->symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
    linking->wide_indexes = wide_indexes_of(elf, header->sh_link);
    if (!data || !linking->symbols)
        return error_new("its relocations cannot be read");
    GElf_Rela rela;
    GElf_Rel rel;
    for (int i = 0; header->sh_type == SHT_RELA && gelf_getrela(data, i, &rela); i++)
        TRY(apply(linking, &rela, false));
    for (int i = 0; header->sh_type == SHT_REL && gelf_getrel(data, i, &rel); i++)
        TRY(apply(linking, &(GElf_Rela){rel.r_offset, rel.r_info, 0}, true));
    return NULL;
}

struct error *debug_relocate(Elf *elf, size_t target, const struct module_segment *placed,
                             size_t placed_count, uint8_t *bytes, size_t size)
{
    GElf_Ehdr file;
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    do
        section = elf_nextscn(elf, section);
    while (section && !(gelf_getshdr(section, &header) && header.sh_info == target &&
                        (header.sh_type == SHT_RELA || header.sh_type == SHT_REL)));
    if (!section || !gelf_getehdr(elf, &file))
        return NULL;

    struct linking linking = {elf_arch_of(file.e_machine),
                              .big_endian = file.e_ident[EI_DATA] == ELFDATA2MSB, .bytes = bytes,
                              .size = size};
    if (!linking.arch->absolute32)
        return error_new("the relocations of ELF machine %u are not supported", file.e_machine);
    place_sections(elf, placed, placed_count, &linking.addresses);
    struct error *error = apply_section(elf, section, &header, &linking);
    vector_free(&linking.addresses);
    return error;
}
