#include "gensyms/arch/arch.h"

/* Old C libraries do not define it. */
#define RELATIVE 3

static bool decode_stub(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    uint64_t here = place->address + code->at;
    uint32_t high, low;
    if (!take_masked(code, 4, 0xfff, 0xe17, &high) ||  /* auipc t3, high */
        !take_masked(code, 4, 0xfefff, 0xe2e03, &low)) /* ld or lw t3, low(t3) */
        return false;
    stub->slot = here + signed_bits(high & 0xfffff000, 0, 32) + signed_bits(low >> 20, 0, 12);
    cursor_skip(code, 8);
    return true;
}

const struct elf_arch elf_riscv = {EM_RISCV, decode_stub, 16, .relative = RELATIVE};
