/* The registers and stack memory of the frame being left, and DWARF expressions over them. */
#pragma once

#include "collect/unwind/rule.h"
#include "common/base/cursor.h"

struct machine_state {
    struct unwind_registers registers;
    struct bytes stack;
    uint64_t stack_start;
};

static inline bool machine_register(const struct machine_state *state, unsigned slot,
                                    uint64_t *value)
{
    if (slot >= UNWIND_REGISTER_COUNT || !(state->registers.known >> slot & 1))
        return false;
    *value = state->registers.values[slot];
    return true;
}

/* False when the word is outside the copy of the stack. */
__attribute__((always_inline)) static inline bool machine_load(const struct machine_state *state,
                                                               uint64_t address, uint64_t *value)
{
    const struct unwind_arch *arch = state->registers.arch;
    uint64_t at = address - state->stack_start;
    if (at >= state->stack.size || state->stack.size - at < arch->word)
        return false;
    struct cursor in = cursor_over(state->stack);
    in.at = (size_t)at;
    in.big_endian = arch->big_endian;
    *value = arch->word == 8 ? cursor_u64(&in) : cursor_u32(&in);
    return true;
}

/* False when the expression is invalid, or needs something that is not known. */
bool machine_evaluate(const struct machine_state *state, const struct rule_operation *operations,
                      size_t count, uint64_t *result);
