#include "collect/unwind/arch_rows.h"

/* Where the link register, DWARF's number 65, is kept. */
#define SLOT_LINK 32

/* Any branch that sets the link register. */
static bool follows_call(const struct code_window *window, uint64_t *target)
{
    (void)target;
    uint32_t word = code_at(window, -4, 4);
    return (word & 1) && (word >> 26 == 16 || word >> 26 == 18 || word >> 26 == 19);
}

// clang-format off
static const uint8_t perf_ppc64[] = {SIXTEEN_FROM(0), SIXTEEN_FROM(16), PC, NO, NO, NO, SLOT_LINK};
static const uint8_t ptrace_ppc64[] = {SIXTEEN_FROM(0), SIXTEEN_FROM(16), 32, NO, NO, NO, 36};

const struct unwind_arch unwind_ppc64 = {
    EM_PPC64, .cfi_machine = EM_PPC64, .word = 8, .only_named = "ppc64le", .slot_count = 32,
    .sp = 1, .fp = NO, .link = SLOT_LINK, .link_dwarf = 65, .chain = CHAIN_BACK,
    .code = {follows_call}, .perf = ORDER(perf_ppc64),
    .ptrace = {8, 44, .pc = 32, .sp = 1, ORDER(ptrace_ppc64), CALL_BY_TRAP, .call_number = 0,
               .result = 3, .arguments = {34, 4, 5, 6, 7, 8}}};
// clang-format on
