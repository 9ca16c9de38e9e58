#include "gensyms/read/plt.h"

#include "common/base/map.h"
#include "common/base/text.h"
#include "gensyms/read/symbol_table.h"

struct stub {
    uint64_t start;
    struct plt_stub code;
    struct bytes target;
};

struct plt {
    const struct elf_object *object;
    const symbol_vector *symbols;
    struct symbol_table dynamic;
    VECTOR(struct stub) stubs;
    struct map by_slot; /* (slot, by_index) to a stub */
};

/* False when the machine needs one and it cannot be known. */
static bool find_base(const struct elf_object *object, uint64_t *base)
{
    const struct object_section *got = elf_object_section(object, ".got");
    const struct object_section *lazy_got = elf_object_section(object, ".got.plt");
    if (object->arch->toc_bias) {
        *base = got ? got->header.sh_addr + object->arch->toc_bias : 0;
        /* A larger table may have been split, with another r2 for each part. */
        return got && got->header.sh_size <= 2 * object->arch->toc_bias;
    }
    *base = lazy_got ? lazy_got->header.sh_addr : got ? got->header.sh_addr : 0;
    return true;
}

static bool may_hold_stubs(const struct elf_object *object, const struct object_section *section)
{
    if (!(section->header.sh_flags & SHF_EXECINSTR))
        return false;
    return object->arch->toc_bias || text_starts_with(section->name, ".plt") ||
           strcmp(section->name, ".iplt") == 0;
}

static void find_stubs(struct plt *plt, const struct object_section *section, uint64_t base)
{
    struct plt_place place = {plt->object->image.module.machine, section->header.sh_addr, base};
    struct cursor code = elf_object_contents(plt->object, section);
    const struct elf_arch *arch = plt->object->arch;
    code.big_endian = machine_code_is_big_endian(plt->object->machine, code.big_endian);
    while (arch->decode_stub && cursor_left(&code)) {
        struct cursor after = code;
        struct stub stub = {.start = place.address + code.at};
        if (!arch->decode_stub(&place, &after, &stub.code) || after.failure) {
            cursor_skip(&code, arch->stub_step);
            continue;
        }
        stub.code.size = after.at - code.at;
        map_intern(&plt->by_slot, stub.code.slot, stub.code.by_index, plt->stubs.count);
        vector_push(&plt->stubs, stub);
        code = after;
    }
}

static struct bytes target_of(const struct plt *plt, const struct relocation *relocation)
{
    struct table_symbol entry;
    if (relocation->symbol)
        return symbol_table_get(&plt->dynamic, relocation->symbol, &entry) ? text_bytes(entry.name)
                                                                           : (struct bytes){0};
    /* An indirect function of this file: the relocation holds the address of its resolver. */
    struct cursor slot = elf_object_loaded_at(plt->object, relocation->offset);
    unsigned word = elf_object_word(plt->object);
    uint64_t address =
        relocation->has_addend ? bits(relocation->addend, 0, 8 * word) : cursor_uint(&slot, word);
    if (plt->object->machine->mode_bit)
        address &= ~(uint64_t)1;
    const struct symbol *resolver = symbols_at(plt->symbols, address);
    return resolver && resolver->kind == SYMBOL_INDIRECT ? resolver->name : (struct bytes){0};
}

static void name_stub(struct plt *plt, uint64_t slot, bool by_index,
                      const struct relocation *relocation)
{
    uint32_t stub = map_get(&plt->by_slot, slot, by_index);
    if (stub != MAP_NONE)
        plt->stubs.items[stub].target = target_of(plt, relocation);
}

static void apply_relocations(struct plt *plt, const struct object_section *section)
{
    struct cursor in = elf_object_contents(plt->object, section);
    bool lazy = text_ends_with(section->name, ".plt");
    struct relocation relocation;
    for (uint64_t index = 0; elf_object_next_relocation(plt->object, section, &in, &relocation);
         index++) {
        name_stub(plt, relocation.offset, false, &relocation);
        if (lazy)
            name_stub(plt, index, true, &relocation);
    }
}

void plt_add_stubs(const struct elf_object *object, struct arena *arena, symbol_vector *symbols)
{
    struct plt plt = {.object = object, .symbols = symbols};
    uint64_t base;
    if (!find_base(object, &base) || error_discard(symbol_table_dynamic(object, &plt.dynamic)))
        return;
    vector_each (section, &object->sections)
        if (may_hold_stubs(object, section))
            find_stubs(&plt, section, base);
    vector_each (section, &object->sections) {
        const GElf_Shdr *header = &section->header;
        if (plt.stubs.count && header->sh_flags & SHF_ALLOC &&
            (header->sh_type == SHT_REL || header->sh_type == SHT_RELA))
            apply_relocations(&plt, section);
    }
    vector_each (stub, &plt.stubs) {
        uint32_t first = map_get(&plt.by_slot, stub->code.slot, stub->code.by_index);
        struct bytes target = plt.stubs.items[first].target;
        if (!target.size)
            continue;
        const char *name = arena_format(arena, "%.*s@plt", (int)target.size, target.data);
        vector_push(symbols, (struct symbol){.start = stub->start,
                                             .size = stub->code.size,
                                             .limit = stub->start + stub->code.size,
                                             .name = text_bytes(name),
                                             .kind = SYMBOL_STUB});
    }
    vector_free(&plt.stubs);
    map_free(&plt.by_slot);
}
