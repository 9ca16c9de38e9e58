/*
 * How to leave one frame: the common form of DWARF rules, ARM's tables and frame pointers.
 * A slot is an index into unwind_registers.values.
 */
#pragma once

#include "collect/unwind/arch_table.h"
#include "common/base/vector.h"

/* As a base, the canonical frame address. */
#define SLOT_CFA (UNWIND_REGISTER_COUNT - 1)

/* base + offset, or the result of an expression; with `load`, the word at that address. */
struct rule_value {
    int32_t offset; /* for an expression, the index of its first operation */
    uint8_t base;
    uint8_t target; /* the slot that receives it; base SLOT_NONE makes that unknown */
    uint8_t operation_count;
    bool load;
};

struct rule_operation {
    uint8_t atom;
    uint64_t number, number2; /* a jump's number is the index of its target */
};
typedef VECTOR(struct rule_operation) operation_vector;

enum rule_kind {
    RULE_UNREADABLE, /* the module's file is not at hand */
    RULE_MISSING,    /* the file says nothing about this address */
    RULE_OUTERMOST,
    RULE_EXACT,
    RULE_INFERRED, /* from the code or from convention: the result needs checking */
    RULE_SWITCH,   /* the caller may be on another stack */
    RULE_SIGNAL,   /* the next frame was interrupted, and is not at a call */
};

/* Cached rules are cut off after their last saved register. */
struct rule {
    uint8_t kind;
    uint8_t saved_count;
    struct rule_value cfa, return_address;
    struct rule_value saved[UNWIND_REGISTER_COUNT];
};

static inline struct rule_value rule_sum(uint8_t base, int32_t offset)
{
    return (struct rule_value){.base = base, .offset = offset};
}

static inline struct rule_value rule_load(uint8_t base, int32_t offset)
{
    return (struct rule_value){.base = base, .offset = offset, .load = true};
}

static inline void rule_save(struct rule *rule, uint8_t target, struct rule_value value)
{
    value.target = target;
    rule->saved[rule->saved_count++] = value;
}
