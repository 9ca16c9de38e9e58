#include "common/machine/riscv.h"

#include "common/base/memory.h"

#define NOWHERE 32

/* Bits `top`, `top` - 1, ... of the word go to these places, of which the first may be a sign. */
static int64_t scatter(uint32_t word, unsigned top, const uint8_t *places, size_t count,
                       bool is_signed)
{
    int64_t value = 0;
    for (size_t i = 0; i < count; i++)
        if (places[i] != NOWHERE && word >> (top - i) & 1)
            value += (is_signed && !i ? -1 : 1) * (INT64_C(1) << places[i]);
    return value;
}

// clang-format off
#define X NOWHERE
#define SCATTER(top, is_signed, ...) \
    scatter(word, top, (const uint8_t[]){__VA_ARGS__}, sizeof (const uint8_t[]){__VA_ARGS__}, is_signed)
#define SIGNED(...) SCATTER(12, true, __VA_ARGS__)
#define UNSIGNED(...) SCATTER(12, false, __VA_ARGS__)

static struct riscv_instruction make(unsigned opcode, unsigned function, unsigned rd, unsigned rs1,
                                     unsigned rs2, int64_t immediate)
{
    uint32_t word = opcode | rd << 7 | (function & 7) << 12 | rs1 << 15 | rs2 << 20 | function >> 3 << 25;
    return (struct riscv_instruction){2, word, opcode, rd, rs1, rs2, immediate};
}

static struct riscv_instruction expand_arithmetic(uint32_t word, unsigned rd, unsigned rs2)
{
    static const uint16_t functions[] = {0x100, 4, 6, 7, 0x100, 0};
    unsigned form = bits(word, 10, 2), which = bits(word, 12, 1) << 2 | bits(word, 5, 2);
    if (form < 2)
        return make(RISCV_IMMEDIATE, form << 8 | 5, rd, rd, 0, UNSIGNED(5, X, X, X, X, X, 4, 3, 2, 1, 0));
    if (form == 2)
        return make(RISCV_IMMEDIATE, 7, rd, rd, 0, SIGNED(5, X, X, X, X, X, 4, 3, 2, 1, 0));
    return which < COUNT_OF(functions)
               ? make(which < 4 ? RISCV_REGISTERS : RISCV_REGISTERS_32, functions[which], rd, rd, rs2, 0)
               : (struct riscv_instruction){2};
}

static struct riscv_instruction expand(uint32_t word)
{
    unsigned rd = bits(word, 7, 5), rs2 = bits(word, 2, 5), high = 8 + rd % 8, low = 8 + rs2 % 8;
    unsigned kind = bits(word, 13, 3), width = kind % 4 == 2 ? 2 : 3, is_float = kind % 4 == 1;
    unsigned load = is_float ? RISCV_LOAD_FLOAT : RISCV_LOAD, store = is_float ? RISCV_STORE_FLOAT : RISCV_STORE;
    unsigned bit_12 = bits(word, 12, 1);
    int64_t small = SIGNED(5, X, X, X, X, X, 4, 3, 2, 1, 0);
    int64_t offset = width == 2 ? UNSIGNED(5, 4, 3, X, X, X, 2, 6) : UNSIGNED(5, 4, 3, X, X, X, 7, 6);
    switch ((word & 3) * 8 + kind) {
    case 0: return word & 0x1fe0 ? make(RISCV_IMMEDIATE, 0, low, RISCV_SP, 0, UNSIGNED(5, 4, 9, 8, 7, 6, 2, 3))
                                 : (struct riscv_instruction){2};
    case 1: case 2: case 3: return make(load, width, low, high, 0, offset);
    case 5: case 6: case 7: return make(store, width, 0, high, low, offset);
    case 8: return make(RISCV_IMMEDIATE, 0, rd, rd, 0, small);
    case 9: return make(RISCV_IMMEDIATE_32, 0, rd, rd, 0, small);
    case 10: return make(RISCV_IMMEDIATE, 0, rd, 0, 0, small);
    case 11: return rd == RISCV_SP ? make(RISCV_IMMEDIATE, 0, rd, rd, 0, SIGNED(9, X, X, X, X, X, 4, 6, 8, 7, 5))
                                   : make(RISCV_LUI, 0, rd, 0, 0, small * 4096);
    case 12: return expand_arithmetic(word, high, low);
    case 13: return make(RISCV_JAL, 0, 0, 0, 0, SIGNED(11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5));
    case 14: case 15: return make(RISCV_BRANCH, kind % 2, 0, high, 0, SIGNED(8, 4, 3, X, X, X, 7, 6, 2, 1, 5));
    case 16: return make(RISCV_IMMEDIATE, 1, rd, rd, 0, small & 63);
    case 17: case 18: case 19:
        return make(load, width, rd, RISCV_SP, 0, width == 2 ? UNSIGNED(5, X, X, X, X, X, 4, 3, 2, 7, 6)
                                                             : UNSIGNED(5, X, X, X, X, X, 4, 3, 8, 7, 6));
    case 20: return rs2  ? make(RISCV_REGISTERS, 0, rd, bit_12 ? rd : 0, rs2, 0)
                    : rd ? make(RISCV_JALR, 0, bit_12, rd, 0, 0)
                         : make(RISCV_SYSTEM, 0, 0, 0, 1, 0);
    case 21: case 22: case 23:
        return make(store, width, 0, RISCV_SP, rs2, width == 2 ? UNSIGNED(5, 4, 3, 2, 7, 6) : UNSIGNED(5, 4, 3, 8, 7, 6));
    default: return (struct riscv_instruction){2};
    }
}

static int64_t immediate_of(uint32_t word)
{
    switch (word & 0x7f) {
    case RISCV_LUI: case RISCV_AUIPC: return (int32_t)(word & 0xfffff000);
    case RISCV_STORE: case RISCV_STORE_FLOAT: return (int64_t)(signed_bits(word, 25, 7) << 5 | bits(word, 7, 5));
    case RISCV_BRANCH: return SCATTER(31, true, 12, 10, 9, 8, 7, 6, 5) + SCATTER(11, false, 4, 3, 2, 1, 11);
    case RISCV_JAL: return SCATTER(31, true, 20, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 11) + (word & 0xff000);
    default: return (int64_t)signed_bits(word, 20, 12);
    }
}
// clang-format on

struct riscv_instruction riscv_read(uint32_t word)
{
    if ((word & 3) != 3)
        return expand(word & 0xffff);
    return (struct riscv_instruction){4,
                                      word,
                                      word & 0x7f,
                                      bits(word, 7, 5),
                                      bits(word, 15, 5),
                                      bits(word, 20, 5),
                                      immediate_of(word)};
}
