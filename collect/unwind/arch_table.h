/* What the unwinder knows about an architecture. Registers are named by slot: see rule.h. */
#pragma once

#include "collect/unwind/arch.h"
#include "common/base/buffer.h"

#define SLOT_NONE 255
#define SLOT_PC 254
/* Where PowerPC's link register, DWARF's number 65, is kept. */
#define SLOT_PPC_LINK 32

enum instruction_set {
    ISA_X86,
    ISA_ARM64,
    ISA_ARM,
    ISA_PPC,
    ISA_S390
};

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

struct unwind_arch {
    const char *names; /* prefixes of uname's machine, each followed by a space */
    uint16_t machine;
    uint16_t cfi_machine; /* the e_machine that libdw is shown */
    uint8_t word;         /* bytes in an address */
    bool big_endian;
    enum instruction_set isa;
    uint8_t slot_count; /* DWARF numbers below this are their own slots */
    uint8_t sp, fp, link;
    uint8_t link_dwarf;
    uint8_t cfa_above_sp; /* the CFA, less the caller's stack pointer */
    bool signs_returns;   /* return addresses may carry an authentication code */
    struct register_order perf;
    /* 32-bit programs on this kernel: their e_machine, and their view of perf's registers. */
    uint16_t compat_machine;
    struct register_order compat_perf;
    const struct signal_trampoline *trampolines;
    size_t trampoline_count;
};

/* The slot of a DWARF register number, or SLOT_NONE. */
uint8_t unwind_arch_slot(const struct unwind_arch *arch, uint64_t dwarf_number);

static inline uint64_t unwind_arch_wrap(const struct unwind_arch *arch, uint64_t address)
{
    return arch->word == 4 ? (uint32_t)address : address;
}

/* Sets a register, or the program counter. SLOT_NONE is ignored. */
void unwind_registers_set(struct unwind_registers *registers, uint8_t slot, uint64_t value);
