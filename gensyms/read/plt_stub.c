#include "gensyms/read/plt_stub.h"

#include <elf.h>

#ifndef EM_K1OM
#define EM_K1OM 181
#endif
#ifndef EM_AARCH64
#define EM_AARCH64 183
#endif
#ifndef EM_RISCV
#define EM_RISCV 243
#endif

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* Passes over the next `width` bytes if, under `mask`, they are `pattern`. */
static bool take(struct cursor *code, unsigned width, uint32_t mask, uint32_t pattern,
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

static bool take_exactly(struct cursor *code, unsigned width, uint32_t pattern)
{
    return take(code, width, UINT32_MAX, pattern, NULL);
}

static bool decode_x86(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    size_t start = code->at;
    bool narrow = place->machine == EM_386;
    bool marked = take(code, 4, 0xfeffffff, 0xfa1e0ff3, NULL); /* endbr64, endbr32 */
    if (take_exactly(code, 1, 0x68)) {                         /* push $index */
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
        stub->slot = narrow ? operand : place->address + code->at + sign_extend(operand, 32);
    } else if (narrow && take_exactly(code, 2, 0xa3ff)) { /* jmp *offset(%ebx) */
        stub->slot = (uint32_t)(place->base + cursor_u32(code));
    } else {
        return false;
    }
    bool lazy = take_exactly(code, 1, 0x68);
    cursor_seek(code, start + (marked || lazy || code->at - start > 8 ? 16 : 8));
    return true;
}

static bool decode_arm64(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    uint32_t adrp, load;
    take_exactly(code, 4, 0xd503245f); /* bti c */
    uint64_t page = (place->address + code->at) & ~(uint64_t)0xfff;
    if (!take(code, 4, 0x9f00001f, 0x90000010, &adrp) || /* adrp x16, page */
        !take(code, 4, 0xffc003ff, 0xf9400211, &load) || /* ldr x17, [x16, #offset] */
        !take(code, 4, 0xffc003ff, 0x91000210, NULL))    /* add x16, x16, #offset */
        return false;
    uint64_t pages = sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
    stub->slot = page + (pages << 12) + (load >> 10 & 0xfff) * 8;
    take_exactly(code, 4, 0xd503219f);        /* autia1716 */
    return take_exactly(code, 4, 0xd61f0220); /* br x17 */
}

static uint32_t arm_immediate(uint32_t instruction)
{
    uint32_t value = instruction & 0xff, turn = (instruction >> 8 & 0xf) * 2;
    return turn ? value >> turn | value << (32 - turn) : value;
}

static bool decode_arm(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    uint32_t word;
    take(code, 4, 0xffff, 0x4778, NULL); /* Thumb's bx pc */
    uint32_t slot = place->address + code->at + 8;
    if (take_exactly(code, 4, 0xe59fc004)) { /* ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip] */
        bool whole = take_exactly(code, 4, 0xe08cc00f) && take_exactly(code, 4, 0xe59cf000);
        stub->slot = (uint32_t)(slot + 4 + cursor_u32(code));
        return whole;
    }
    if (!take(code, 4, 0xfffff000, 0xe28fc000, &word)) /* add ip, pc, #offset */
        return false;
    do
        slot += arm_immediate(word);
    while (take(code, 4, 0xfffff000, 0xe28cc000, &word)); /* add ip, ip, #offset */
    if (!take(code, 4, 0xfffff000, 0xe5bcf000, &word))    /* ldr pc, [ip, #offset]! */
        return false;
    stub->slot = (uint32_t)(slot + (word & 0xfff));
    return true;
}

static bool decode_s390(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    size_t start = code->at;
    if (!take_exactly(code, 2, 0xc010)) /* larl %r1, slot */
        return false;
    stub->slot = place->address + start + 2 * sign_extend(cursor_u32(code), 32);
    cursor_seek(code, start + 32);
    return true;
}

/* The form of the second ABI that saves the caller's r2, which compilers do not write. */
static bool decode_ppc64(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    uint32_t high = 0, low;
    if (!take_exactly(code, 4, 0xf8410018)) /* std r2, 24(r1) */
        return false;
    bool far = take(code, 4, 0xffff0000, 0x3d820000, &high);             /* addis r12, r2, high */
    if (!take(code, 4, 0xffff0003, far ? 0xe98c0000 : 0xe9820000, &low)) /* ld r12, low(...) */
        return false;
    stub->slot = place->base + (sign_extend(high, 16) << 16) + sign_extend(low, 16);
    return take_exactly(code, 4, 0x7d8903a6) && take_exactly(code, 4, 0x4e800420); /* mtctr; bctr */
}

static bool decode_riscv(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    uint64_t here = place->address + code->at;
    uint32_t high, low;
    if (!take(code, 4, 0xfff, 0xe17, &high) ||  /* auipc t3, high */
        !take(code, 4, 0xfefff, 0xe2e03, &low)) /* ld or lw t3, low(t3) */
        return false;
    stub->slot = here + sign_extend(high & 0xfffff000, 32) + sign_extend(low >> 20, 12);
    cursor_skip(code, 8);
    return true;
}

static const struct architecture {
    uint16_t machine;
    uint8_t step;
    bool little_endian_code; /* whatever the order of its data */
    bool (*decode)(const struct plt_place *place, struct cursor *code, struct plt_stub *stub);
} architectures[] = {
    {EM_X86_64, 8, true, decode_x86},   {EM_386, 8, true, decode_x86},
    {EM_K1OM, 8, true, decode_x86},     {EM_AARCH64, 4, true, decode_arm64},
    {EM_ARM, 4, true, decode_arm},      {EM_S390, 32, false, decode_s390},
    {EM_PPC64, 4, false, decode_ppc64}, {EM_RISCV, 16, true, decode_riscv},
};

static const struct architecture *architecture_of(uint16_t machine)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (architectures[i].machine == machine)
            return &architectures[i];
    return NULL;
}

size_t plt_stub_step(uint16_t machine)
{
    const struct architecture *architecture = architecture_of(machine);
    return architecture ? architecture->step : 0;
}

bool plt_stub_decode(const struct plt_place *place, struct cursor code, struct plt_stub *stub)
{
    const struct architecture *architecture = architecture_of(place->machine);
    size_t start = code.at;
    *stub = (struct plt_stub){0};
    if (!architecture)
        return false;
    code.big_endian &= !architecture->little_endian_code;
    if (!architecture->decode(place, &code, stub) || code.failure)
        return false;
    stub->size = code.at - start;
    return true;
}
