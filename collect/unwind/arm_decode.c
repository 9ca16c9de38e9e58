#include "collect/unwind/arm_decode.h"

static struct arm_instruction plain(enum arm_operation operation)
{
    return (struct arm_instruction){.operation = operation};
}

static struct arm_instruction assign(enum arm_operation operation, uint32_t rd, uint32_t rn,
                                     uint32_t amount)
{
    return (struct arm_instruction){operation, (uint8_t)rd, (uint8_t)rn, 0, (int32_t)amount};
}

static struct arm_instruction add(uint32_t rd, uint32_t rn, uint32_t amount)
{
    return rn == ARM_PC ? assign(ARM_CLOBBER, rd, 0, 0) : assign(ARM_ADD, rd, rn, amount);
}

static struct arm_instruction transfer(enum arm_operation operation, uint32_t registers,
                                       uint32_t amount)
{
    return (struct arm_instruction){operation, 0, 0, (uint16_t)registers, (int32_t)amount};
}

static struct arm_instruction transfer_list(enum arm_operation operation, uint32_t registers)
{
    return transfer(operation, registers, 4 * (uint32_t)__builtin_popcount(registers & 0xffff));
}

/* `offset` is a signed number of `width` bits, from `ahead` bytes past the instruction. */
static struct arm_instruction branch(uint32_t offset, unsigned width, int ahead, bool conditional)
{
    uint32_t sign = 1U << (width - 1);
    return (struct arm_instruction){.operation = ARM_BRANCH,
                                    .amount = (int32_t)((offset ^ sign) - sign) + ahead,
                                    .conditional = conditional};
}

static uint32_t rotate_right(uint32_t value, unsigned by)
{
    return by ? value >> by | value << (32 - by) : value;
}

static struct arm_instruction thumb_miscellaneous(uint32_t code)
{
    if ((code & 0xfe00) == 0xb400)
        return transfer_list(ARM_PUSH, (code & 0xff) | (code >> 8 & 1) << ARM_LR);
    if ((code & 0xfe00) == 0xbc00)
        return transfer_list(ARM_POP, (code & 0xff) | (code >> 8 & 1) << ARM_PC);
    if ((code & 0xff00) == 0xb000)
        return add(ARM_SP, ARM_SP, code & 0x80 ? 0 - 4 * (code & 0x7f) : 4 * (code & 0x7f));
    if ((code & 0xf500) == 0xb100) /* cbz, cbnz */
        return branch((code >> 3 & 0x40) | (code >> 2 & 0x3e), 8, 4, true);
    if ((code & 0xff00) == 0xbf00 && (code & 0xf))
        return assign(ARM_IF_THEN, 0, 0, 4 - (uint32_t)__builtin_ctz(code));
    return plain(ARM_OTHER);
}

static struct arm_instruction thumb_narrow(uint32_t code)
{
    uint32_t low = code >> 8 & 7, high = (code >> 4 & 8) | (code & 7), byte = code & 0xff;
    switch (code >> 11) {
    case 0x04:
        return assign(ARM_CONSTANT, low, 0, byte);
    case 0x06:
        return add(low, low, byte);
    case 0x07:
        return add(low, low, 0 - byte);
    case 0x08:
        if (low == 4)
            return assign(ARM_CLOBBER, high, 0, 0);
        if (low == 7 && (code & 0x80))
            return plain(ARM_CALL);
        return low >= 6 ? add(low == 6 ? high : ARM_PC, code >> 3 & 15, 0) : plain(ARM_OTHER);
    case 0x15:
        return add(low, ARM_SP, 4 * byte);
    case 0x16:
    case 0x17:
        return thumb_miscellaneous(code);
    case 0x1a:
    case 0x1b:
        if (code >= 0xde00)
            return code >= 0xdf00 ? plain(ARM_SYSTEM_CALL) : assign(ARM_CLOBBER, ARM_PC, 0, 0);
        return branch(byte << 1, 9, 4, true);
    case 0x1c:
        return branch((code & 0x7ff) << 1, 12, 4, false);
    default:
        return plain(ARM_OTHER);
    }
}

static struct arm_instruction thumb_control(uint32_t first, uint32_t second)
{
    uint32_t sign = first >> 10 & 1, j1 = second >> 13 & 1, j2 = second >> 11 & 1;
    uint32_t low = (second & 0x7ff) << 1;
    if (second & 0x4000)
        return plain(ARM_CALL);
    if (second & 0x1000)
        return branch(sign << 24 | (uint32_t)(j1 == sign) << 23 | (uint32_t)(j2 == sign) << 22 |
                          (first & 0x3ff) << 12 | low,
                      25, 4, false);
    if ((first & 0x380) == 0x380)
        return plain(ARM_OTHER);
    return branch(sign << 20 | j2 << 19 | j1 << 18 | (first & 0x3f) << 12 | low, 21, 4, true);
}

static struct arm_instruction thumb_immediate(uint32_t first, uint32_t second)
{
    uint32_t rd = second >> 8 & 15, rn = first & 15;
    uint32_t amount = (first >> 10 & 1) << 11 | (second >> 12 & 7) << 8 | (second & 0xff);
    if (rd == ARM_PC) /* a comparison */
        return plain(ARM_OTHER);
    if ((first & 0xfbf0) == 0xf200 || (first & 0xfbf0) == 0xf2a0)
        return add(rd, rn, first & 0x80 ? 0 - amount : amount);
    /* Constants that repeat a byte are too large to be the size of a frame. */
    bool usable = amount < 0x100 || amount >= 0x400;
    if (amount >= 0x400)
        amount = rotate_right(0x80 | (amount & 0x7f), amount >> 7);
    if (usable && ((first & 0xfbe0) == 0xf100 || (first & 0xfbe0) == 0xf1a0))
        return add(rd, rn, first & 0x80 ? 0 - amount : amount);
    return assign(usable && first == 0xf04f ? ARM_CONSTANT : ARM_CLOBBER, rd, 0, amount);
}

/* Encodings that Thumb-2, with its halves in order, shares with ARM. */
static struct arm_instruction shared(uint32_t code)
{
    switch (code & 0x0fbf0000) {
    case 0x092d0000:
        return transfer_list(ARM_PUSH, code);
    case 0x08bd0000:
        return transfer_list(ARM_POP, code);
    case 0x0d2d0000: /* vpush */
        return transfer(ARM_PUSH, 0, 4 * (code & 0xff));
    case 0x0cbd0000: /* vpop */
        return transfer(ARM_POP, 0, 4 * (code & 0xff));
    default:
        return plain(ARM_OTHER);
    }
}

static struct arm_instruction thumb_wide(uint32_t first, uint32_t second)
{
    uint32_t rt = second >> 12, rd = second >> 8 & 15, byte = second & 0xff;
    if ((first & 0xf800) == 0xf000)
        return second & 0x8000 ? thumb_control(first, second) : thumb_immediate(first, second);
    if (first == 0xe96d || first == 0xe8fd) /* strd and ldrd that move sp */
        return transfer(first == 0xe96d ? ARM_PUSH : ARM_POP, 1U << rt | 1U << rd, 4 * byte);
    if (first == 0xf84d && rd == 0xd)
        return transfer(ARM_PUSH, 1U << rt, byte);
    if (first == 0xf85d && rd == 0xb)
        return transfer(ARM_POP, 1U << rt, byte);
    if (first == 0xf8dd)
        return assign(ARM_LOAD, rt, ARM_SP, second & 0xfff);
    if ((first & 0xff70) == 0xf850)
        return assign(ARM_CLOBBER, rt, 0, 0);
    if ((first & 0xfff0) == 0xe8d0 && (second & 0xffe0) == 0xf000) /* tbb, tbh */
        return assign(ARM_CLOBBER, ARM_PC, 0, 0);
    if ((first & 0xfe00) == 0xea00 && rd != ARM_PC)
        return assign(ARM_CLOBBER, rd, 0, 0);
    return first < 0xf000 ? shared(first << 16 | second) : plain(ARM_OTHER);
}

static struct arm_instruction arm_data(uint32_t code)
{
    uint32_t rd = code >> 12 & 15, rn = code >> 16 & 15, opcode = code >> 21 & 15;
    uint32_t amount = rotate_right(code & 0xff, 2 * (code >> 8 & 15));
    bool immediate = code & 0x02000000;
    if ((code & 0x0fffffd0) == 0x012fff10)
        return code & 0x20 ? plain(ARM_CALL) : add(ARM_PC, code & 15, 0);
    if ((code & 0x0fff00f0) == 0x016d00f0 || (code & 0x0fff00f0) == 0x00cd00d0) /* strd, ldrd */
        return transfer(code & 0x20 ? ARM_PUSH : ARM_POP, 3U << rd,
                        (code >> 4 & 0xf0) | (code & 15));
    /* Comparisons, multiplications and the narrow loads and stores. */
    if ((opcode & 12) == 8 || (!immediate && (code & 0x90) == 0x90))
        return plain(ARM_OTHER);
    if (immediate && (opcode == 2 || opcode == 4))
        return add(rd, rn, opcode == 2 ? 0 - amount : amount);
    if (opcode == 13 && !immediate && !(code & 0xff0))
        return add(rd, code & 15, 0);
    return assign(opcode == 13 && immediate ? ARM_CONSTANT : ARM_CLOBBER, rd, 0, amount);
}

static struct arm_instruction arm_wide(uint32_t code)
{
    uint32_t rt = code >> 12 & 15;
    if (code >> 28 == 15)
        return plain(code >> 25 == 0x7d ? ARM_CALL : ARM_OTHER);
    if ((code & 0x0c000000) == 0)
        return arm_data(code);
    if ((code & 0x0e000000) == 0x0a000000)
        return code & 0x01000000 ? plain(ARM_CALL) : branch((code & 0xffffff) << 2, 26, 8, false);
    if ((code & 0x0f000000) == 0x0f000000)
        return plain(ARM_SYSTEM_CALL);
    switch (code & 0x0fff0000) {
    case 0x052d0000:
        return transfer(ARM_PUSH, 1U << rt, code & 0xfff);
    case 0x049d0000:
        return transfer(ARM_POP, 1U << rt, code & 0xfff);
    case 0x059d0000:
        return assign(ARM_LOAD, rt, ARM_SP, code & 0xfff);
    default:
        break;
    }
    bool loads = (code & 0x0c100000) == 0x04100000 && (code & 0x02000010) != 0x02000010;
    return loads ? assign(ARM_CLOBBER, rt, 0, 0) : shared(code);
}

struct arm_instruction arm_decode(uint32_t bits, bool thumb)
{
    uint32_t first = bits & 0xffff;
    bool narrow = thumb && first < 0xe800;
    struct arm_instruction instruction = narrow  ? thumb_narrow(first)
                                         : thumb ? thumb_wide(first, bits >> 16)
                                                 : arm_wide(bits);
    instruction.size = narrow ? 2 : 4;
    instruction.conditional |= !thumb && bits >> 28 < 14;
    return instruction;
}
