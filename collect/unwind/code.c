#include "collect/unwind/code.h"

#include "common/base/cursor.h"

void code_window_read(struct code_window *window, const struct layout *layout,
                      const struct unwind_file *file, uint64_t address)
{
    *window = (struct code_window){layout, address};
    if (layout_read_at(layout, file, address - CODE_REACH, window->bytes, sizeof window->bytes) <=
        CODE_REACH)
        layout_read_at(layout, file, address, window->bytes + CODE_REACH, CODE_REACH);
}

static uint32_t code_at(const struct code_window *window, int from, unsigned width)
{
    struct cursor in = cursor_over((struct bytes){window->bytes, sizeof window->bytes});
    in.big_endian = window->layout->arch->big_endian;
    cursor_seek(&in, (uint64_t)(CODE_REACH + from));
    return (uint32_t)cursor_uint(&in, width);
}

/* The length of an indirect x86 call from its opcode on, or 0. */
static int x86_indirect_call_size(const struct code_window *window, int from)
{
    uint32_t modrm = code_at(window, from + 1, 1), mode = modrm >> 6, base = modrm & 7;
    if (code_at(window, from, 1) != 0xff || (modrm >> 3 & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool indexed = base == 4;
    if (indexed)
        base = code_at(window, from + 2, 1) & 7;
    return 2 + indexed + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static bool x86_follows_call(const struct code_window *window, uint64_t *target)
{
    for (int size = 2; size <= 7; size++)
        if (x86_indirect_call_size(window, -size) == size)
            return true;
    if (code_at(window, -5, 1) != 0xe8)
        return false;
    *target = window->address + (uint64_t)(int32_t)code_at(window, -4, 4);
    return true;
}

static bool arm_follows_call(const struct code_window *window)
{
    uint32_t word = code_at(window, -4, 4), first = word & 0xffff, second = word >> 16;
    bool thumb = (second & 0xff87) == 0x4780 || ((first & 0xf800) == 0xf000 && second >= 0xc000);
    bool arm = (word & 0x0f000000) == 0x0b000000 || (word & 0xfe000000) == 0xfa000000 ||
               (word & 0x0ffffff0) == 0x012fff30;
    return thumb || (arm && window->address % 4 == 0);
}

bool code_follows_call(const struct code_window *window, uint64_t *target)
{
    uint32_t word = code_at(window, -4, 4);
    *target = 0;
    switch (window->layout->arch->isa) {
    case ISA_X86:
        return x86_follows_call(window, target);
    case ISA_ARM64: /* bl, and blr with or without authentication */
        return (word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000;
    case ISA_ARM:
        return arm_follows_call(window);
    case ISA_PPC: /* any branch that sets the link register */
        return (word & 1) && (word >> 26 == 16 || word >> 26 == 18 || word >> 26 == 19);
    case ISA_S390: /* basr, bras and brasl, on r14 */
        return (word & 0xfff0) == 0x0de0 || word >> 16 == 0xa7e5 ||
               code_at(window, -6, 2) == 0xc0e5;
    }
    return false;
}

size_t code_find_prologue(struct bytes code)
{
    for (size_t end = code.size; end >= 3; end--) {
        const uint8_t *at = code.data + end - 3;
        /* Both encodings of `mov %sp, %bp`, and Go's `lea N(%sp), %bp`. */
        if ((at[0] == 0x89 && at[1] == 0xe5) || (at[0] == 0x8b && at[1] == 0xec) ||
            (at[0] == 0x8d && (at[1] == 0x6c || at[1] == 0xac) && at[2] == 0x24))
            return end - 3;
    }
    return code.size;
}

static bool in_trampoline(const struct code_window *window,
                          const struct signal_trampoline *trampoline)
{
    /* Elsewhere than on x86, the instructions are aligned and leave the stack pointer alone. */
    size_t reach = window->layout->arch->isa == ISA_X86 ? 1 : trampoline->code.size;
    for (size_t back = 0; back < reach; back += 4)
        if (!memcmp(window->bytes + CODE_REACH - back, trampoline->code.data,
                    trampoline->code.size))
            return true;
    return false;
}

bool code_signal_rule(const struct code_window *window, struct rule *rule)
{
    const struct unwind_arch *arch = window->layout->arch;
    for (size_t i = 0; i < arch->trampoline_count; i++) {
        const struct signal_trampoline *trampoline = &arch->trampolines[i];
        if (!in_trampoline(window, trampoline))
            continue;
        *rule = (struct rule){.kind = RULE_SIGNAL, .cfa = rule_sum(arch->sp, 0)};
        for (size_t n = 0; n < trampoline->order.count; n++) {
            uint8_t slot = trampoline->order.slots[n];
            struct rule_value value =
                rule_load(SLOT_CFA, (int32_t)(trampoline->registers_at + n * arch->word));
            if (slot == SLOT_PC)
                rule->return_address = value;
            else if (slot != SLOT_NONE)
                rule_save(rule, slot, value);
        }
        return true;
    }
    return false;
}

void code_entry_rule(const struct unwind_arch *arch, int pushed, struct rule *rule)
{
    bool on_stack = arch->link == SLOT_NONE;
    *rule = (struct rule){
        .kind = RULE_INFERRED,
        .cfa = rule_sum(arch->sp, (pushed + on_stack) * arch->word + arch->cfa_above_sp),
        .return_address = on_stack ? rule_load(SLOT_CFA, -arch->word) : rule_sum(arch->link, 0),
    };
}

/* Lazy binding pushes the symbol's number, jumps to the first stub, and pushes the module. */
static int x86_stub_pushes(const struct code_window *window)
{
    static const uint32_t push_module = 0x35ff, push_module_i386 = 0xb3ff, bound_jump = 0xe9f2;
    uint32_t here = code_at(window, 0, 2), before = code_at(window, -6, 2);
    if (before == push_module || before == push_module_i386)
        return 2;
    return here == push_module || here == push_module_i386 || here == bound_jump ||
           (here & 0xff) == 0xe9;
}

bool code_stub_rule(const struct code_window *window, struct rule *rule)
{
    const struct unwind_arch *arch = window->layout->arch;
    const struct extent *stubs = layout_stubs_at(window->layout, window->address);
    if (!stubs)
        return false;
    int into = (int)MIN_OF(window->address - stubs->address, 64), pushed = 0;
    if (arch->isa == ISA_X86) {
        pushed = x86_stub_pushes(window);
    } else if (into > 0 && into <= CODE_REACH) {
        /* The first stub, which calls the resolver, saves the link register. */
        uint32_t first = code_at(window, -into, 4);
        if (arch->isa == ISA_ARM && first == 0xe52de004)
            return false;
        pushed = arch->isa == ISA_ARM64 && first == 0xa9bf7bf0 ? 2 : 0;
    }
    code_entry_rule(arch, pushed, rule);
    return true;
}

bool code_frameless_rule(const struct code_window *window, struct rule *rule)
{
    static const uint32_t push_bp = 0x55, ret = 0xc3, arm64_ret = 0xd65f03c0;
    const struct unwind_arch *arch = window->layout->arch;
    int pushed = 0;
    if (arch->isa == ISA_X86) {
        int at = (code_at(window, 0, 4) | 0x01000000) == 0xfb1e0ff3 ? 4 : 0; /* endbr */
        bool pushes = code_at(window, at, 1) == push_bp;
        at += pushes;
        bool sets_bp =
            arch->word == 8 ? code_at(window, at, 3) == 0xe58948 : code_at(window, at, 2) == 0xe589;
        pushed = sets_bp && !pushes;
        bool reads_pc = (code_at(window, 0, 4) & 0xffffc7ff) == 0xc324048b; /* i386's thunks */
        if (!sets_bp && !reads_pc && code_at(window, 0, 1) != ret)
            return false;
    } else if (arch->isa != ISA_ARM64 || code_at(window, 0, 4) != arm64_ret) {
        return false;
    }
    code_entry_rule(arch, pushed, rule);
    return true;
}

bool code_chain_rule(const struct unwind_arch *arch, struct rule *rule)
{
    *rule = (struct rule){.kind = RULE_INFERRED};
    if (arch->isa == ISA_PPC) {
        rule->cfa = rule_load(arch->sp, 0);
        rule->return_address = rule_load(SLOT_CFA, 2 * arch->word);
        return true;
    }
    if (arch->fp == SLOT_NONE)
        return false;
    rule->cfa = rule_sum(arch->fp, 2 * arch->word);
    rule->return_address = rule_load(SLOT_CFA, -arch->word);
    rule_save(rule, arch->fp, rule_load(SLOT_CFA, -2 * arch->word));
    return true;
}
