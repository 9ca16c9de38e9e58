#include "gensyms/arch/arch.h"

static bool decode_stub(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    size_t start = code->at;
    bool narrow = place->machine == EM_386;
    bool marked = take_masked(code, 4, 0xfeffffff, 0xfa1e0ff3, NULL); /* endbr64, endbr32 */
    if (take_exactly(code, 1, 0x68)) {                                /* push $index */
        stub->by_index = true;
        stub->slot = cursor_u32(code) / (narrow ? sizeof(Elf32_Rel) : 1);
        cursor_seek(code, start + 16);
        return start % 16 == 0;
    }
    if (take_exactly(code, 2, 0xbb41)) /* mov $index, %r11d */
        cursor_skip(code, 4);
    take_exactly(code, 1, 0xf2);         /* bnd */
    if (take_exactly(code, 2, 0x25ff)) { /* jmp *slot */
        uint32_t operand = cursor_u32(code);
        stub->slot = narrow ? operand : place->address + code->at + signed_bits(operand, 0, 32);
    } else if (narrow && take_exactly(code, 2, 0xa3ff)) { /* jmp *offset(%ebx) */
        stub->slot = (uint32_t)(place->base + cursor_u32(code));
    } else {
        return false;
    }
    bool lazy = take_exactly(code, 1, 0x68);
    cursor_seek(code, start + (marked || lazy || code->at - start > 8 ? 16 : 8));
    return true;
}

static const struct module_relocation relocations[] = {
    {R_X86_64_64, 8, 0, false, UINT64_MAX},
    {R_X86_64_32S, 4, 0, false, UINT32_MAX},
    {R_X86_64_PC32, 4, 0, true, UINT32_MAX},
    {R_X86_64_PLT32, 4, 0, true, UINT32_MAX},
    {0},
};

// clang-format off
const struct elf_arch elf_x86_64 = {EM_X86_64, decode_stub, 8, R_X86_64_32, R_X86_64_64,
                                    R_X86_64_RELATIVE, relocations, .vdso_jumps = true};
const struct elf_arch elf_k1om = {EM_K1OM, decode_stub, 8, R_X86_64_32, R_X86_64_64,
                                  R_X86_64_RELATIVE};
const struct elf_arch elf_i386 = {EM_386, decode_stub, 8, R_386_32, .vdso_jumps = true};
// clang-format on
