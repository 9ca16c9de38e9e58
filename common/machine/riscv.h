/* RV64's instructions, with the compressed ones in their full forms. */
#pragma once

#include "common/machine/bits.h"

enum riscv_opcode {
    RISCV_LOAD = 0x03,
    RISCV_LOAD_FLOAT = 0x07,
    RISCV_IMMEDIATE = 0x13,
    RISCV_AUIPC = 0x17,
    RISCV_IMMEDIATE_32 = 0x1b,
    RISCV_STORE = 0x23,
    RISCV_STORE_FLOAT = 0x27,
    RISCV_REGISTERS = 0x33,
    RISCV_LUI = 0x37,
    RISCV_REGISTERS_32 = 0x3b,
    RISCV_BRANCH = 0x63,
    RISCV_JALR = 0x67,
    RISCV_JAL = 0x6f,
    RISCV_SYSTEM = 0x73,
};

enum {
    RISCV_RA = 1,
    RISCV_SP = 2,
};

struct riscv_instruction {
    unsigned size;
    uint32_t word; /* 0 for one that is not valid; the immediate of a compressed one is left out */
    unsigned opcode, rd, rs1, rs2;
    int64_t immediate;
};

/* `word` is the next four bytes, or as many as there are. */
struct riscv_instruction riscv_read(uint32_t word);
