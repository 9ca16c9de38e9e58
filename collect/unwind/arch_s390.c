#include "collect/unwind/arch_rows.h"

/* ptrace's floating-point registers, after their control word, are read in from here on. */
#define FLOATING 32

/* basr, bras and brasl, on r14. */
static bool follows_call(const struct code_window *window, uint64_t *target)
{
    uint32_t word = code_at(window, -4, 4);
    if (code_at(window, -6, 2) != 0xc0e5)
        return (word & 0xfff0) == 0x0de0 || word >> 16 == 0xa7e5;
    *target = window->address - 6 + (uint64_t)(2 * (int64_t)(int32_t)word);
    return true;
}

// clang-format off
/* Leaf functions keep general registers in the floating-point ones, which DWARF interleaves. */
static const uint8_t perf_s390x[] = {SIXTEEN_FROM(0), 16, 20, 17, 21, 18, 22, 19, 23,
                                     24, 28, 25, 29, 26, 30, 27, 31, NO, PC};
static const uint8_t context_s390x[] = {PC, SIXTEEN_FROM(0)};
static const uint8_t ptrace_s390x[] = {SIXTEEN_FROM(2), SIXTEEN_FROM(FLOATING + 1), NO, 1};

static const struct signal_trampoline trampolines_s390x[] = {
    {CODE("\x0a\x77"), 184, ORDER(context_s390x)},
    {CODE("\x0a\xad"), 344, ORDER(context_s390x)},
};

const struct unwind_arch unwind_s390x = {
    EM_S390, .cfi_machine = EM_S390, .word = 8, .big_endian = true, .slot_count = 32, .sp = 15,
    .fp = NO, .link = 14, .link_dwarf = 14, .cfa_above_sp = 160, .code = {follows_call},
    .perf = ORDER(perf_s390x), TRAMPOLINES(trampolines_s390x),
    .ptrace = {8, 27, .pc = 1, .sp = 17, ORDER(ptrace_s390x), CALL_BY_REGISTER_SET,
               .call_number = NO, .result = 4, .arguments = {26, 5, 6, 7, 8, 9},
               .floating_at = FLOATING, .floating_count = 17}};
// clang-format on
