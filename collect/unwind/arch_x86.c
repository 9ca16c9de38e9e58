#include "collect/unwind/arch_rows.h"

/* The length of an indirect call from its opcode on, or 0. */
static int indirect_call_size(const struct code_window *window, int from)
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

static bool follows_call(const struct code_window *window, uint64_t *target)
{
    for (int size = 2; size <= 7; size++)
        if (indirect_call_size(window, -size) == size)
            return true;
    if (code_at(window, -5, 1) != 0xe8)
        return false;
    *target = window->address + (uint64_t)(int32_t)code_at(window, -4, 4);
    return true;
}

static size_t last_prologue(struct bytes code)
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

/* Lazy binding pushes the symbol's number, jumps to the first stub, and pushes the module. */
static int stub_pushes(const struct code_window *window, int into)
{
    (void)into;
    static const uint32_t push_module = 0x35ff, push_module_i386 = 0xb3ff, bound_jump = 0xe9f2;
    uint32_t here = code_at(window, 0, 2), before = code_at(window, -6, 2);
    if (before == push_module || before == push_module_i386)
        return 2;
    return here == push_module || here == push_module_i386 || here == bound_jump ||
           (here & 0xff) == 0xe9;
}

static int frameless_pushes(const struct code_window *window)
{
    static const uint32_t push_bp = 0x55, ret = 0xc3;
    int at = (code_at(window, 0, 4) | 0x01000000) == 0xfb1e0ff3 ? 4 : 0; /* endbr */
    bool pushes = code_at(window, at, 1) == push_bp;
    at += pushes;
    bool sets_bp = window->layout->arch->word == 8 ? code_at(window, at, 3) == 0xe58948
                                                   : code_at(window, at, 2) == 0xe589;
    bool reads_pc = (code_at(window, 0, 4) & 0xffffc7ff) == 0xc324048b; /* i386's thunks */
    return sets_bp ? !pushes : reads_pc || code_at(window, 0, 1) == ret ? 0 : -1;
}

/* The end of the first `mov %sp, %bp`, unless a return or a jump comes before it. */
static size_t prologue_end(struct bytes code)
{
    for (size_t at = 2; at <= code.size; at++) {
        uint8_t first = code.data[at - 2], second = code.data[at - 1];
        if (first == 0xc3 || first == 0xe9 || (first == 0xff && (second & 0x38) == 0x20))
            break;
        if (first == 0x89 && second == 0xe5)
            return at;
    }
    return 0;
}

/* The first `sub $N, %sp`. */
static uint32_t reserved(struct bytes code)
{
    struct cursor in = cursor_over(code);
    for (size_t at = 0; at + 2 < code.size; at++) {
        if (code.data[at + 1] != 0xec || (code.data[at] != 0x83 && code.data[at] != 0x81))
            continue;
        cursor_seek(&in, at + 2);
        return code.data[at] == 0x83 ? cursor_u8(&in) : cursor_u32(&in);
    }
    return 0;
}

// clang-format off
static const uint8_t perf_x86_64[] = {0, 3, 2, 1, 4, 5, 6, 7, PC, NO, NO, NO, NO, NO, NO, NO,
                                      EIGHT_FROM(8)};
static const uint8_t perf_i386[] = {0, 3, 1, 2, 6, 7, 5, 4, PC};
static const uint8_t context_x86_64[] = {EIGHT_FROM(8), 5, 4, 6, 3, 1, 0, 2, 7, PC};
static const uint8_t context_i386[] = {7, 6, 5, 4, 3, 2, 1, 0, NO, NO, PC};
static const uint8_t ptrace_x86_64[] = {10, 5, 11, 12, 13, 14, 4, 19, 16, NO, NO, NO, NO, NO, NO, NO,
                                        9, 8, 7, 6, 3, 2, 1, 0};
static const uint8_t ptrace_i386[] = {6, 0, 1, 2, 3, 4, 5, 15, 12};

static const struct signal_trampoline trampolines_x86_64[] = {
    {CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 40, ORDER(context_x86_64)},
};
static const struct signal_trampoline trampolines_i386[] = {
    {CODE("\x58\xb8\x77\0\0\0\xcd\x80"), 20, ORDER(context_i386)},
    {CODE("\xb8\xad\0\0\0\xcd\x80"), 176, ORDER(context_i386)},
};

#define X86 .link = NO, \
    .code = {follows_call, stub_pushes, frameless_pushes, last_prologue, prologue_end, reserved}
#define X86_64 X86, .cfi_machine = EM_X86_64, .word = 8, .slot_count = 16, .sp = 7, .fp = 6, \
    .pc_dwarf = 16, .perf = ORDER(perf_x86_64), TRAMPOLINES(trampolines_x86_64)

const struct unwind_arch unwind_k1om = {EM_K1OM, X86_64};
const struct unwind_arch unwind_x86_64 = {
    EM_X86_64, X86_64, .compat = &unwind_i386, .compat_perf = ORDER(perf_i386),
    .ptrace = {8, 27, .pc = 16, .sp = 19, ORDER(ptrace_x86_64), CALL_BY_NUMBER, .call_number = 15,
               .result = 10, .arguments = {14, 13, 12, 7, 9, 8}}};
const struct unwind_arch unwind_i386 = {
    EM_386, X86, .cfi_machine = EM_386, .word = 4, .slot_count = 8, .sp = 4, .fp = 5, .pc_dwarf = 8,
    .perf = ORDER(perf_i386), TRAMPOLINES(trampolines_i386),
    .ptrace = {4, 17, .pc = 12, .sp = 15, ORDER(ptrace_i386), CALL_BY_NUMBER, .call_number = 11,
               .result = 6, .arguments = {0, 1, 2, 3, 4, 5}}};
// clang-format on
