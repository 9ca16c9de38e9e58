/* The architectures that can be unwound, and their registers as perf events deliver them. */
#pragma once

#include "common/base/memory.h"

#define UNWIND_REGISTER_COUNT 34

/* Static, and defined in arch_table.h. */
struct unwind_arch;

/* The one for a machine as uname spells it. NULL means that unwinding is unavailable there. */
const struct unwind_arch *unwind_arch_named(const char *name);
/* The one for an ELF file's e_machine and class, or NULL. */
const struct unwind_arch *unwind_arch_of_elf(uint16_t machine, unsigned bits);

/* Whether the kernel's chain of frame pointers can carry a stack on past its copy. */
bool unwind_arch_chains_frames(const struct unwind_arch *arch);

/* A thread's user-mode registers. */
struct unwind_registers {
    /* Of the program, which may be 32-bit on a 64-bit kernel. With NULL, only pc is of use. */
    const struct unwind_arch *arch;
    uint64_t pc;
    uint64_t known;                         /* bit n is set when values[n] is */
    uint64_t values[UNWIND_REGISTER_COUNT]; /* by DWARF number */
};

/* The sample_regs_user to ask of a kernel of this architecture. */
uint64_t unwind_perf_mask(const struct unwind_arch *kernel);

/*
 * Takes a sample's PERF_SAMPLE_REGS_USER: its `abi` word, and one value for each bit of `mask`.
 * False when they lack the program counter or the stack pointer, as for a kernel thread.
 */
bool unwind_registers_from_perf(const struct unwind_arch *kernel, uint64_t abi, uint64_t mask,
                                const uint64_t *values, struct unwind_registers *registers);
/* The reverse, for these two alone: fills `values` and returns the mask. */
uint64_t unwind_perf_pack(const struct unwind_arch *kernel, bool compat, uint64_t sp, uint64_t pc,
                          uint64_t values[2]);
