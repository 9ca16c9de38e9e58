/*
 * What the disassembler knows about a family of machines, from its arch_*.c.
 *
 * Where encodings are regular, an instruction's size and control flow are read from its bits and
 * Capstone gives only the text, so flow graphs stay right around instructions that it does not
 * know.
 */
#pragma once

#include <capstone.h>

#include "common/machine/bits.h"
#include "common/machine/machine.h"
#include "postproc/code/disassemble.h"

#if CS_API_MAJOR >= 6
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#define CS_ARCH_SYSZ CS_ARCH_SYSTEMZ
#endif

/* What lasts from one instruction to the next. */
struct run_state {
    bool thumb;
    unsigned predicated; /* Thumb instructions left in an IT block */
};

struct code_arch {
    uint16_t family;
    cs_arch capstone;
    cs_mode mode; /* less the byte order */
    /* Reads one instruction into `out`, whose address is set. */
    void (*classify)(struct run_state *state, struct cursor *in, struct instruction *out);

    /* In place of those three, a decoder of its own, which also appends to a non-null `text`. */
    struct error *(*open)(uint16_t machine, void **decoder);
    bool (*decode)(void *decoder, struct bytes code, struct instruction *out, struct buffer *text);
    void (*close)(void *decoder);

    /* Either may give an instruction's work. */
    struct work (*measure)(void *decoder, struct bytes code);
    struct work (*measure_text)(const char *text);
};

extern const struct code_arch code_x86, code_arm64, code_arm, code_powerpc, code_s390, code_riscv;

static inline void branch(struct instruction *instruction, enum flow flow, uint64_t distance,
                          bool conditional)
{
    instruction->flow = flow;
    instruction->has_target = true;
    instruction->target = instruction->address + distance;
    instruction->conditional |= conditional;
}

static inline void load_literal(struct instruction *instruction, uint64_t pc, bool up,
                                uint32_t distance, unsigned size)
{
    instruction->reference = (pc & ~(uint64_t)3) + (up ? distance : 0 - (uint64_t)distance);
    instruction->literal_size = size;
}
