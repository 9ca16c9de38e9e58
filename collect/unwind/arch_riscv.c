#include "collect/unwind/arch_rows.h"

/* jal, jalr and c.jalr, on ra. */
static bool follows_call(const struct code_window *window, uint64_t *target)
{
    (void)target;
    uint32_t word = code_at(window, -4, 4), half = code_at(window, -2, 2);
    return (word & 0xfff) == 0x0ef || (word & 0x7fff) == 0x00e7 ||
           ((half & 0xf07f) == 0x9002 && half != 0x9002);
}

/* No stub touches the stack or the link register. */
static int stub_pushes(const struct code_window *window, int into)
{
    (void)window, (void)into;
    return 0;
}

// clang-format off
/* The program counter stands in the place of x0. */
static const uint8_t perf_riscv[] = {PC, 1, 2, 3, 4, 5, 6, 7, EIGHT_FROM(8), SIXTEEN_FROM(16)};
static const uint8_t ptrace_riscv[] = {SIXTEEN_FROM(0), SIXTEEN_FROM(16)};

static const struct signal_trampoline trampolines_riscv[] = {
    {CODE("\x93\x08\xb0\x08\x73\0\0\0"), 304, ORDER(perf_riscv)},
};

const struct unwind_arch unwind_riscv64 = {
    EM_RISCV, .cfi_machine = EM_RISCV, .word = 8, .slot_count = 32, .sp = 2, .fp = NO, .link = 1,
    .link_dwarf = 1, .code = {follows_call, stub_pushes}, .perf = ORDER(perf_riscv),
    TRAMPOLINES(trampolines_riscv),
    .ptrace = {8, 32, .pc = 0, .sp = 2, ORDER(ptrace_riscv), CALL_BY_INSTRUCTION, .call_number = 17,
               .result = 10, .arguments = {NO, 11, 12, 13, 14, 15}}};
// clang-format on
