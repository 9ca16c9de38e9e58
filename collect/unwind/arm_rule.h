/*
 * Rules for 32-bit ARM. Its .ARM.exidx table holds only at calls, and most C code has none, so the
 * code is followed from the address until it returns, or makes a call that the table covers.
 */
#pragma once

#include "collect/unwind/layout.h"
#include "collect/unwind/rule.h"

bool arm_rule(const struct layout *layout, const struct elf_source *file, uint64_t address,
              bool is_return, struct rule *rule);

/* Whether the code at `from` gets to `to` with no push of the link register, jump or return. */
bool arm_runs_straight(const struct layout *layout, const struct elf_source *file, uint64_t from,
                       uint64_t to);
