#include "gensyms/arch/arch.h"

#include "common/base/text.h"

/* The form of the second ABI that saves the caller's r2, which compilers do not write. */
static bool decode_stub(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    uint32_t high = 0, low;
    if (!take_exactly(code, 4, 0xf8410018)) /* std r2, 24(r1) */
        return false;
    bool far = take_masked(code, 4, 0xffff0000, 0x3d820000, &high); /* addis r12, r2, high */
    if (!take_masked(code, 4, 0xffff0003, far ? 0xe98c0000 : 0xe9820000,
                     &low)) /* ld r12, low(...) */
        return false;
    stub->slot = place->base + (signed_bits(high, 0, 16) << 16) + signed_bits(low, 0, 16);
    return take_exactly(code, 4, 0x7d8903a6) && take_exactly(code, 4, 0x4e800420); /* mtctr; bctr */
}

/* What ppc64's linkers call their stubs: 00000017.plt_call.NAME, and __plt_NAME. */
static const char *stub_target(const char *name)
{
    const char *call = strstr(name, ".plt_call.");
    if (call)
        return call + strlen(".plt_call.");
    return text_starts_with(name, "__plt_") ? name + strlen("__plt_") : NULL;
}

static const struct module_relocation relocations[] = {
    {R_PPC64_REL24, 4, 0, true, 0x03fffffc},
    {0},
};

// clang-format off
const struct elf_arch elf_ppc64 = {EM_PPC64, decode_stub, 4, R_PPC64_ADDR32, R_PPC64_ADDR64,
                                   R_PPC64_RELATIVE, relocations, stub_target, .toc_bias = 0x8000,
                                   .descriptors = ".opd"};
const struct elf_arch elf_ppc = {EM_PPC, .absolute32 = R_PPC_ADDR32, .relative = R_PPC_RELATIVE};
// clang-format on
