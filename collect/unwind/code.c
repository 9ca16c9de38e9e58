#include "collect/unwind/code.h"

#include "common/base/cursor.h"

void code_window_read(struct code_window *window, const struct layout *layout,
                      const struct elf_source *file, uint64_t address)
{
    *window = (struct code_window){layout, address};
    if (layout_read_at(layout, file, address - CODE_REACH, window->bytes, sizeof window->bytes) <=
        CODE_REACH)
        layout_read_at(layout, file, address, window->bytes + CODE_REACH, CODE_REACH);
}

uint32_t code_at(const struct code_window *window, int from, unsigned width)
{
    struct cursor in = cursor_over((struct bytes){window->bytes, sizeof window->bytes});
    in.big_endian = window->layout->arch->big_endian;
    cursor_seek(&in, (uint64_t)(CODE_REACH + from));
    return (uint32_t)cursor_uint(&in, width);
}

static bool in_trampoline(const struct code_window *window,
                          const struct signal_trampoline *trampoline)
{
    /* Where instructions are aligned, these also leave the stack pointer alone. */
    size_t reach =
        machine_of(window->layout->arch->machine)->alignment == 1 ? 1 : trampoline->code.size;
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

bool code_stub_rule(const struct code_window *window, struct rule *rule)
{
    const struct unwind_arch *arch = window->layout->arch;
    const struct extent *stubs = layout_stubs_at(window->layout, window->address);
    if (!stubs)
        return false;
    int into = (int)MIN_OF(window->address - stubs->address, 64);
    int pushed = arch->code.stub_pushes ? arch->code.stub_pushes(window, into) : 0;
    if (pushed >= 0)
        code_entry_rule(arch, pushed, rule);
    return pushed >= 0;
}

bool code_frameless_rule(const struct code_window *window, struct rule *rule)
{
    const struct unwind_arch *arch = window->layout->arch;
    int pushed = arch->code.frameless_pushes ? arch->code.frameless_pushes(window) : -1;
    if (pushed >= 0)
        code_entry_rule(arch, pushed, rule);
    return pushed >= 0;
}

bool code_chain_rule(const struct unwind_arch *arch, struct rule *rule)
{
    *rule = (struct rule){.kind = RULE_INFERRED};
    if (arch->chain == CHAIN_BACK) {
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
