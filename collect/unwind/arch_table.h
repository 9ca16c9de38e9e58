/* What each arch_*.c tells about its architecture. Registers are named by slot: see rule.h. */
#pragma once

#include "collect/unwind/arch.h"
#include "common/base/buffer.h"
#include "common/machine/machine.h"
#include "common/target/elf_image.h"

#define SLOT_NONE 255
#define SLOT_PC 254

/* The slots of an array of registers, in the array's order. */
struct register_order {
    const uint8_t *slots;
    size_t count;
};

/* Code that returns from a signal handler, and where the kernel has put the registers. */
struct signal_trampoline {
    struct bytes code;
    uint32_t registers_at; /* from the stack pointer */
    struct register_order order;
};

#define REGISTER_ABSENT SLOT_NONE

/* How a stop shows that it came on the way out of a system call. */
enum call_evidence {
    CALL_BY_NUMBER,       /* x86: the saved number is not -1 */
    CALL_BY_TRAP,         /* PowerPC */
    CALL_BY_REGISTER_SET, /* s390 */
    CALL_BY_INSTRUCTION,  /* ARM, RISC-V: the kernel has already forgotten, and will restart nothing
                           */
};

/* One ABI's NT_PRSTATUS, for ptrace. Registers are given as indexes of its words. */
struct register_set {
    uint8_t word, word_count;
    uint8_t pc, sp;
    struct register_order perf; /* for each of perf's register numbers */
    enum call_evidence evidence;
    uint8_t call_number, result, arguments[6];
    uint8_t floating_at, floating_count; /* where NT_FPREGSET is read in, if unwinding needs it */
};

struct code_window;
struct layout;
struct rule;

/* What a few bytes of code tell. All but follows_call may be NULL. */
struct code_reader {
    /* Whether a call ends at the address. It may set *target to where a direct call goes. */
    bool (*follows_call)(const struct code_window *window, uint64_t *target);
    /* Words pushed since the call, `into` bytes into a PLT section; -1 when that is not known. */
    int (*stub_pushes)(const struct code_window *window, int into);
    /* The same at a function's ends, where the frame pointer is still or again the caller's. */
    int (*frameless_pushes)(const struct code_window *window);
    /* Where the last instruction that sets a frame pointer starts, or the size of `code`. */
    size_t (*last_prologue)(struct bytes code);
    /* Where the first one ends in a function's code, or 0. */
    size_t (*prologue_end)(struct bytes code);
    /* The bytes that a prologue takes from the stack pointer for locals. */
    uint32_t (*reserved)(struct bytes code);
    /* For code that mostly has no tables: see arm_rule.h. */
    bool (*infer_rule)(const struct layout *layout, const struct elf_source *file, uint64_t address,
                       bool is_return, struct rule *rule);
    bool (*runs_straight)(const struct layout *layout, const struct elf_source *file, uint64_t from,
                          uint64_t to);
};

/* How frames are chained where tables say nothing. */
enum frame_chain {
    CHAIN_RECORD,   /* fp, if any, points at the caller's fp and the return address, atop a frame */
    CHAIN_FLOATING, /* that record may be anywhere in its frame */
    CHAIN_GENERATED, /* compilers do not agree on a record, but code generators do */
    CHAIN_BACK,      /* the word at the stack pointer is the caller's stack pointer */
};

struct unwind_arch {
    uint16_t machine;
    uint16_t cfi_machine; /* the e_machine that libdw is shown */
    uint8_t word;         /* bytes in an address */
    bool big_endian;
    const char *only_named; /* uname's name, where the machine has others that are not covered */
    uint8_t slot_count;     /* DWARF numbers below this are their own slots */
    uint8_t sp, fp, link;
    uint8_t link_dwarf;
    uint8_t pc_dwarf;     /* the program counter's number, where a PLT's rules read it; else 0 */
    uint8_t cfa_above_sp; /* the CFA, less the caller's stack pointer */
    uint8_t mode_mask;    /* the bits of a code address that select an encoding */
    bool signs_returns;   /* return addresses may carry an authentication code */
    enum frame_chain chain;
    struct code_reader code;
    struct register_order perf; /* in the order of the kernel's asm/perf_regs.h */
    /* 32-bit programs on this kernel, and their view of perf's registers. */
    const struct unwind_arch *compat;
    struct register_order compat_perf;
    const struct signal_trampoline *trampolines; /* each in the order of struct sigcontext */
    size_t trampoline_count;
    struct register_set ptrace;
};

extern const struct unwind_arch unwind_x86_64, unwind_k1om, unwind_i386, unwind_arm64, unwind_arm,
    unwind_ppc64, unwind_s390x, unwind_riscv64;

/* The slot of a DWARF register number, or SLOT_NONE. */
uint8_t unwind_arch_slot(const struct unwind_arch *arch, uint64_t dwarf_number);

static inline uint64_t unwind_arch_wrap(const struct unwind_arch *arch, uint64_t address)
{
    return arch->word == 4 ? (uint32_t)address : address;
}

/* Sets a register, or the program counter. SLOT_NONE is ignored. */
void unwind_registers_set(struct unwind_registers *registers, uint8_t slot, uint64_t value);
