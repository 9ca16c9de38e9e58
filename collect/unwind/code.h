/* What a few bytes of machine code say about a frame, where the tables are silent or wrong. */
#pragma once

#include "collect/unwind/layout.h"
#include "collect/unwind/rule.h"

#define CODE_REACH 16

/* The code on both sides of a link-time address. Bytes that cannot be read are zero. */
struct code_window {
    const struct layout *layout;
    uint64_t address;
    uint8_t bytes[2 * CODE_REACH];
};

void code_window_read(struct code_window *window, const struct layout *layout,
                      const struct elf_source *file, uint64_t address);

/* The value `from` bytes past the address, which may be negative. */
uint32_t code_at(const struct code_window *window, int from, unsigned width);

/* Each gives the rule when the address is in such code. */
bool code_signal_rule(const struct code_window *window, struct rule *rule);
bool code_stub_rule(const struct code_window *window, struct rule *rule);
/* The ends of a function that keeps a frame pointer, where that is still or again the caller's. */
bool code_frameless_rule(const struct code_window *window, struct rule *rule);

/* The rule on entering a function, but for `pushed` words. */
void code_entry_rule(const struct unwind_arch *arch, int pushed, struct rule *rule);
/* The rule for a frame that is chained in the architecture's usual way, if it has one. */
bool code_chain_rule(const struct unwind_arch *arch, struct rule *rule);
