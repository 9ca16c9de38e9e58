/* What gensyms knows about a machine's ELF files, from its file in this folder. */
#pragma once

#include "common/base/cursor.h"
#include "common/machine/bits.h"
#include "common/machine/machine.h"

/* What a linker writes for a call through the GOT. */
struct plt_stub {
    size_t size;
    uint64_t slot; /* the address of the GOT entry that it jumps through */
    bool by_index; /* a lazy stub that only names its relocation, in `slot` */
};

struct plt_place {
    uint16_t machine;
    uint64_t address; /* of the first byte of `code` */
    uint64_t base;    /* what the GOT register holds: i386's %ebx, ppc64's r2 */
};

/* A relocation of a kernel module that branches and jump tables depend on. */
struct module_relocation {
    uint16_t type;
    uint8_t width, shift;
    bool relative;
    uint64_t mask;
};

/* What a machine lacks is zero. */
struct elf_arch {
    uint16_t machine;
    /* Passes over a stub, if one starts at the cursor. Stubs start `stub_step` bytes apart. */
    bool (*decode_stub)(const struct plt_place *place, struct cursor *code, struct plt_stub *stub);
    uint8_t stub_step;
    uint32_t absolute32, absolute64; /* the relocations that DWARF's lines and ranges use */
    uint32_t relative;               /* the RELA relocation that adds the load address */
    const struct module_relocation *module_relocations; /* up to one of type 0 */
    /* The function that a linker's own symbol for a stub stands for, or NULL. */
    const char *(*stub_target)(const char *name);
    uint32_t toc_bias;       /* stubs lie among the code, and their base is this far into .got */
    const char *descriptors; /* the section whose symbols are function descriptors */
    bool mapping_symbols;    /* $d marks data inside code */
    bool vdso_jumps;         /* the vDSO's symbols may be mere jumps to unnamed functions */
    bool wide_hash;          /* the entries of DT_HASH are as wide as an address */
};

extern const struct elf_arch elf_x86_64, elf_k1om, elf_i386, elf_arm64, elf_arm, elf_ppc64, elf_ppc,
    elf_s390, elf_riscv;
const struct elf_arch *elf_arch_of(uint16_t machine) NEVER_NULL;

/* Passes over the next `width` bytes if, under `mask`, they are `pattern`. */
static inline bool take_masked(struct cursor *code, unsigned width, uint32_t mask, uint32_t pattern,
                               uint32_t *word)
{
    struct cursor ahead = *code;
    uint32_t value = cursor_uint(&ahead, width);
    if (ahead.failure || (value & mask) != pattern)
        return false;
    *code = ahead;
    if (word)
        *word = value;
    return true;
}

static inline bool take_exactly(struct cursor *code, unsigned width, uint32_t pattern)
{
    return take_masked(code, width, UINT32_MAX, pattern, NULL);
}
