/* The ARM and Thumb instructions that move the stack or the flow of control. */
#pragma once

#include "common/base/memory.h"

#define ARM_SP 13
#define ARM_LR 14
#define ARM_PC 15

enum arm_operation {
    ARM_OTHER,
    ARM_ADD,      /* rd = rn + amount */
    ARM_CONSTANT, /* rd = amount */
    ARM_CLOBBER,  /* rd becomes unknown */
    ARM_LOAD,     /* rd = the word at rn + amount */
    ARM_PUSH,     /* sp -= amount, then `registers` are stored from sp up */
    ARM_POP,      /* `registers` are loaded from sp up, then sp += amount */
    ARM_BRANCH,   /* to the instruction's address + amount */
    ARM_CALL,
    ARM_SYSTEM_CALL,
    ARM_IF_THEN, /* the next `amount` instructions are conditional */
};

struct arm_instruction {
    enum arm_operation operation;
    uint8_t rd, rn;
    uint16_t registers;
    int32_t amount;
    uint8_t size;
    bool conditional;
};

/* `bits` are the next four bytes of code, least significant first. */
struct arm_instruction arm_decode(uint32_t bits, bool thumb);
