#include "gensyms/arch/arch.h"

static bool decode_stub(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    size_t start = code->at;
    if (!take_exactly(code, 2, 0xc010)) /* larl %r1, slot */
        return false;
    stub->slot = place->address + start + 2 * signed_bits(cursor_u32(code), 0, 32);
    cursor_seek(code, start + 32);
    return true;
}

static const struct module_relocation relocations[] = {
    {R_390_PC32DBL, 4, 1, true, UINT32_MAX},
    {R_390_PLT32DBL, 4, 1, true, UINT32_MAX},
    {R_390_PC64, 8, 0, true, UINT64_MAX},
    {0},
};

// clang-format off
const struct elf_arch elf_s390 = {EM_S390, decode_stub, 32, R_390_32, R_390_64, R_390_RELATIVE,
                                  relocations, .wide_hash = true};
// clang-format on
