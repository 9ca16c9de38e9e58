#include "collect/unwind/machine_state.h"

#include <dwarf.h>

#define DEPTH_MAX 32
#define STEPS_MAX 256

struct evaluation {
    const struct machine_state *state;
    uint64_t stack[DEPTH_MAX];
    size_t depth;
    bool failed;
};

static void push(struct evaluation *e, uint64_t value)
{
    if (e->depth == DEPTH_MAX)
        e->failed = true;
    else
        e->stack[e->depth++] = unwind_arch_wrap(e->state->registers.arch, value);
}

static uint64_t peek(struct evaluation *e, uint64_t below)
{
    if (below < e->depth)
        return e->stack[e->depth - 1 - below];
    e->failed = true;
    return 0;
}

static uint64_t pop(struct evaluation *e)
{
    uint64_t value = peek(e, 0);
    e->depth -= e->depth > 0;
    return value;
}

static void push_register(struct evaluation *e, uint64_t number, uint64_t offset)
{
    const struct unwind_registers *registers = &e->state->registers;
    uint64_t value = registers->pc;
    bool is_pc = number && number == registers->arch->pc_dwarf;
    if (!is_pc && !machine_register(e->state, unwind_arch_slot(registers->arch, number), &value))
        e->failed = true;
    push(e, value + offset);
}

static int64_t as_signed(const struct evaluation *e, uint64_t value)
{
    return e->state->registers.arch->word == 4 ? (int32_t)value : (int64_t)value;
}

static uint64_t combine(struct evaluation *e, uint8_t atom, uint64_t a, uint64_t b)
{
    switch (atom) {
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return (uint64_t)(as_signed(e, a) >> MIN_OF(b, 63));
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_ge:
        return as_signed(e, a) >= as_signed(e, b);
    case DW_OP_gt:
        return as_signed(e, a) > as_signed(e, b);
    case DW_OP_le:
        return as_signed(e, a) <= as_signed(e, b);
    case DW_OP_lt:
        return as_signed(e, a) < as_signed(e, b);
    default:
        e->failed = true;
        return 0;
    }
}

static void operate_on_top(struct evaluation *e, const struct rule_operation *operation)
{
    uint64_t top = pop(e), below;
    switch (operation->atom) {
    case DW_OP_drop:
        break;
    case DW_OP_deref:
        e->failed |= !machine_load(e->state, top, &top);
        push(e, top);
        break;
    case DW_OP_plus_uconst:
        push(e, top + operation->number);
        break;
    case DW_OP_neg:
        push(e, 0 - top);
        break;
    case DW_OP_not:
        push(e, ~top);
        break;
    case DW_OP_swap:
        below = pop(e);
        push(e, top);
        push(e, below);
        break;
    default:
        below = pop(e);
        push(e, combine(e, operation->atom, below, top));
    }
}

static void operate(struct evaluation *e, const struct rule_operation *operation)
{
    uint8_t atom = operation->atom;
    uint64_t cfa = 0;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        push(e, atom - DW_OP_lit0);
    } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        push(e, operation->number);
    } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        push_register(e, atom - DW_OP_breg0, operation->number);
    } else if (atom == DW_OP_bregx) {
        push_register(e, operation->number, operation->number2);
    } else if (atom == DW_OP_call_frame_cfa) {
        e->failed |= !machine_register(e->state, SLOT_CFA, &cfa);
        push(e, cfa);
    } else if (atom == DW_OP_dup || atom == DW_OP_over) {
        push(e, peek(e, atom == DW_OP_over));
    } else if (atom == DW_OP_pick) {
        push(e, peek(e, operation->number));
    } else if (atom != DW_OP_nop) {
        operate_on_top(e, operation);
    }
}

bool machine_evaluate(const struct machine_state *state, const struct rule_operation *operations,
                      size_t count, uint64_t *result)
{
    struct evaluation e = {.state = state};
    uint64_t at = 0;
    for (unsigned steps = 0; at < count && !e.failed; steps++) {
        const struct rule_operation *operation = &operations[at++];
        if (steps == STEPS_MAX)
            return false;
        if (operation->atom != DW_OP_skip && operation->atom != DW_OP_bra)
            operate(&e, operation);
        else if (operation->atom == DW_OP_skip || pop(&e))
            at = operation->number;
    }
    *result = pop(&e);
    return !e.failed;
}
