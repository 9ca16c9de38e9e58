#include "gensyms/arch/arch.h"

static bool decode_stub(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    uint32_t adrp, load;
    take_exactly(code, 4, 0xd503245f); /* bti c */
    uint64_t page = (place->address + code->at) & ~(uint64_t)0xfff;
    if (!take_masked(code, 4, 0x9f00001f, 0x90000010, &adrp) || /* adrp x16, page */
        !take_masked(code, 4, 0xffc003ff, 0xf9400211, &load) || /* ldr x17, [x16, #offset] */
        !take_masked(code, 4, 0xffc003ff, 0x91000210, NULL))    /* add x16, x16, #offset */
        return false;
    uint64_t pages = signed_bits(adrp, 5, 19) << 2 | bits(adrp, 29, 2);
    stub->slot = page + (pages << 12) + (load >> 10 & 0xfff) * 8;
    take_exactly(code, 4, 0xd503219f);        /* autia1716 */
    return take_exactly(code, 4, 0xd61f0220); /* br x17 */
}

static const struct module_relocation relocations[] = {
    {R_AARCH64_CALL26, 4, 2, true, 0x03ffffff},
    {R_AARCH64_JUMP26, 4, 2, true, 0x03ffffff},
    {0},
};

// clang-format off
const struct elf_arch elf_arm64 = {EM_AARCH64, decode_stub, 4, R_AARCH64_ABS32, R_AARCH64_ABS64,
                                   R_AARCH64_RELATIVE, relocations, .mapping_symbols = true};
// clang-format on
