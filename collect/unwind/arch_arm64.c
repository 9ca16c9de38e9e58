#include "collect/unwind/arch_rows.h"

/* bl, and blr with or without authentication. */
static bool follows_call(const struct code_window *window, uint64_t *target)
{
    uint32_t word = code_at(window, -4, 4);
    if ((word & 0xfc000000) != 0x94000000)
        return (word & 0xfefff000) == 0xd63f0000;
    *target = window->address - 4 + (uint64_t)((int32_t)(word << 6) / 16);
    return true;
}

/* The first stub, which calls the resolver, saves the link register. */
static int stub_pushes(const struct code_window *window, int into)
{
    return into > 0 && into <= CODE_REACH && code_at(window, -into, 4) == 0xa9bf7bf0 ? 2 : 0;
}

static int frameless_pushes(const struct code_window *window)
{
    return code_at(window, 0, 4) == 0xd65f03c0 ? 0 : -1; /* ret */
}

// clang-format off
static const uint8_t perf_arm64[] = {SIXTEEN_FROM(0), SIXTEEN_FROM(16), PC};
static const uint8_t perf_arm[] = {EIGHT_FROM(0), 8, 9, 10, 11, 12, 13, 14, NO,
                                   EIGHT_ABSENT, EIGHT_ABSENT, PC};
static const uint8_t ptrace_arm64[] = {SIXTEEN_FROM(0), SIXTEEN_FROM(16), 32};

static const struct signal_trampoline trampolines_arm64[] = {
    {CODE("\x68\x11\x80\xd2\x01\0\0\xd4"), 312, ORDER(perf_arm64)},
};

const struct unwind_arch unwind_arm64 = {
    EM_AARCH64, .cfi_machine = EM_AARCH64, .word = 8, .slot_count = 32, .sp = 31, .fp = 29,
    .link = 30, .link_dwarf = 30, .signs_returns = true, .chain = CHAIN_FLOATING,
    .code = {follows_call, stub_pushes, frameless_pushes}, .perf = ORDER(perf_arm64),
    .compat = &unwind_arm, .compat_perf = ORDER(perf_arm), TRAMPOLINES(trampolines_arm64),
    .ptrace = {8, 34, .pc = 32, .sp = 31, ORDER(ptrace_arm64), CALL_BY_INSTRUCTION,
               .call_number = 8, .result = 0, .arguments = {NO, 1, 2, 3, 4, 5}}};
// clang-format on
