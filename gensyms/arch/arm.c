#include "gensyms/arch/arch.h"

static uint32_t arm_immediate(uint32_t instruction)
{
    uint32_t value = instruction & 0xff, turn = (instruction >> 8 & 0xf) * 2;
    return turn ? value >> turn | value << (32 - turn) : value;
}

static bool decode_stub(const struct plt_place *place, struct cursor *code, struct plt_stub *stub)
{
    uint32_t word;
    take_masked(code, 4, 0xffff, 0x4778, NULL); /* Thumb's bx pc */
    uint32_t slot = place->address + code->at + 8;
    if (take_exactly(code, 4, 0xe59fc004)) { /* ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip] */
        bool whole = take_exactly(code, 4, 0xe08cc00f) && take_exactly(code, 4, 0xe59cf000);
        stub->slot = (uint32_t)(slot + 4 + cursor_u32(code));
        return whole;
    }
    if (!take_masked(code, 4, 0xfffff000, 0xe28fc000, &word)) /* add ip, pc, #offset */
        return false;
    do
        slot += arm_immediate(word);
    while (take_masked(code, 4, 0xfffff000, 0xe28cc000, &word)); /* add ip, ip, #offset */
    if (!take_masked(code, 4, 0xfffff000, 0xe5bcf000, &word))    /* ldr pc, [ip, #offset]! */
        return false;
    stub->slot = (uint32_t)(slot + (word & 0xfff));
    return true;
}

const struct elf_arch elf_arm = {EM_ARM, decode_stub, 4, R_ARM_ABS32, .mapping_symbols = true};
