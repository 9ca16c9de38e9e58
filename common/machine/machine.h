/*
 * The one table of architectures, with the plain facts that the tools share. What takes code is in
 * each tool's file for the architecture.
 */
#pragma once

#include <elf.h>

#include "common/base/memory.h"

/* Not in older C libraries. */
#ifndef EM_K1OM
#define EM_K1OM 181
#endif
#ifndef EM_RISCV
#define EM_RISCV 243
#endif
#ifndef EM_LOONGARCH
#define EM_LOONGARCH 258
#endif

/* The widest machine whose programs this build may meet on its own kernel. */
#if defined(__x86_64__) || defined(__i386__) || defined(__k1om__)
#define MACHINE_NATIVE EM_X86_64
#elif defined(__aarch64__) || defined(__arm__)
#define MACHINE_NATIVE EM_AARCH64
#elif defined(__powerpc64__)
#define MACHINE_NATIVE EM_PPC64
#elif defined(__s390x__)
#define MACHINE_NATIVE EM_S390
#elif defined(__riscv) && __riscv_xlen == 64
#define MACHINE_NATIVE EM_RISCV
#else
#define MACHINE_NATIVE EM_NONE
#endif

struct machine {
    uint16_t number;                 /* ELF's e_machine */
    uint16_t family;                 /* the machine whose instruction set it shares */
    const char *names_64, *names_32; /* prefixes of uname's machine, each followed by a space */
    uint8_t alignment;               /* of instructions; Thumb's is 2 */
    uint8_t code_order;              /* ELFDATA2LSB or ELFDATA2MSB; 0 for that of its data */
    uint8_t call_slack;              /* bytes that may follow a call that ends a function */
    bool mode_bit;                   /* bit 0 of a function's address selects an encoding */
    bool thumb;                      /* that encoding is Thumb */
    bool exidx;                      /* it has .ARM.exidx */
    bool frame_records;              /* compilers agree on what a frame pointer addresses */
};

/* A machine that is not in the table gets a row whose number and family are EM_NONE. */
const struct machine *machine_of(uint16_t number) NEVER_NULL;
/* ELF's machine and word size for a name as uname spells it. False leaves both alone. */
bool machine_named(const char *name, uint16_t *number, uint8_t *bits);

/* Only x86 corrects skid when asked to; other drivers take the request and ignore it. */
static inline bool machine_has_precise_events(const char *name)
{
    uint16_t number = EM_NONE;
    uint8_t bits;
    machine_named(name, &number, &bits);
    return machine_of(number)->family == EM_X86_64;
}

static inline bool machine_code_is_big_endian(const struct machine *machine, bool data_is)
{
    return machine->code_order ? machine->code_order == ELFDATA2MSB : data_is;
}
