#include "collect/unwind/arch_rows.h"
#include "collect/unwind/arm_rule.h"

static bool follows_call(const struct code_window *window, uint64_t *target)
{
    (void)target;
    uint32_t word = code_at(window, -4, 4), first = word & 0xffff, second = word >> 16;
    bool thumb = (second & 0xff87) == 0x4780 || ((first & 0xf800) == 0xf000 && second >= 0xc000);
    bool arm = (word & 0x0f000000) == 0x0b000000 || (word & 0xfe000000) == 0xfa000000 ||
               (word & 0x0ffffff0) == 0x012fff30;
    return thumb || (arm && window->address % 4 == 0);
}

/* The first stub, which calls the resolver, saves the link register. */
static int stub_pushes(const struct code_window *window, int into)
{
    return into > 0 && into <= CODE_REACH && code_at(window, -into, 4) == 0xe52de004 ? -1 : 0;
}

// clang-format off
static const uint8_t perf_arm[] = {EIGHT_FROM(0), 8, 9, 10, 11, 12, 13, 14, PC};
/* The program counter is number 15 to a 32-bit kernel, and 32 to a 64-bit one. */
static const uint8_t ptrace_arm[] = {SIXTEEN_FROM(0), EIGHT_ABSENT, EIGHT_ABSENT, 15};

static const struct signal_trampoline trampolines_arm[] = {
    {CODE("\x77\x70\xa0\xe3\0\0\0\xef"), 32, ORDER(perf_arm)},
    {CODE("\xad\x70\xa0\xe3\0\0\0\xef"), 160, ORDER(perf_arm)},
    {CODE("\x4f\xf0\x77\x07\0\xdf"), 32, ORDER(perf_arm)},
    {CODE("\x4f\xf0\xad\x07\0\xdf"), 160, ORDER(perf_arm)},
};

const struct unwind_arch unwind_arm = {
    EM_ARM, .cfi_machine = EM_ARM, .word = 4, .slot_count = 15, .sp = 13, .fp = 11, .link = 14,
    .link_dwarf = 14, .mode_mask = 1, .chain = CHAIN_GENERATED,
    .code = {follows_call, stub_pushes, .infer_rule = arm_rule, .runs_straight = arm_runs_straight},
    .perf = ORDER(perf_arm), TRAMPOLINES(trampolines_arm),
    .ptrace = {4, 18, .pc = 15, .sp = 13, ORDER(ptrace_arm), CALL_BY_INSTRUCTION, .call_number = 7,
               .result = 0, .arguments = {17, 1, 2, 3, 4, 5}}};
// clang-format on
