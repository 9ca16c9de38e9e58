#include "collect/unwind/arch_table.h"

#include <elf.h>

#define NO SLOT_NONE
#define PC SLOT_PC
#define MACHINE_K1OM 181
#define MACHINE_ARM64 183
#define PERF_ABI_32 1

// clang-format off
#define ORDER(slots) {slots, COUNT_OF(slots)}
#define CODE(text) {(const uint8_t *)(text), sizeof(text) - 1}
#define TRAMPOLINES(table) .trampolines = (table), .trampoline_count = COUNT_OF(table)
#define EIGHT_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define SIXTEEN_FROM(n) EIGHT_FROM(n), EIGHT_FROM((n) + 8)

/* In the order of each kernel's asm/perf_regs.h. */
static const uint8_t perf_x86_64[] = {0, 3, 2, 1, 4, 5, 6, 7, PC, NO, NO, NO, NO, NO, NO, NO,
                                      EIGHT_FROM(8)};
static const uint8_t perf_i386[] = {0, 3, 1, 2, 6, 7, 5, 4, PC};
static const uint8_t perf_arm64[] = {SIXTEEN_FROM(0), SIXTEEN_FROM(16), PC};
static const uint8_t perf_arm[] = {EIGHT_FROM(0), 8, 9, 10, 11, 12, 13, 14, PC};
static const uint8_t perf_arm_on_arm64[] = {EIGHT_FROM(0), 8, 9, 10, 11, 12, 13, 14, NO,
                                            NO, NO, NO, NO, NO, NO, NO, NO,
                                            NO, NO, NO, NO, NO, NO, NO, NO, PC};
static const uint8_t perf_ppc64[] = {SIXTEEN_FROM(0), SIXTEEN_FROM(16), PC, NO, NO, NO,
                                     SLOT_PPC_LINK};
/* Leaf functions keep general registers in the floating-point ones, which DWARF interleaves. */
static const uint8_t perf_s390x[] = {SIXTEEN_FROM(0), 16, 20, 17, 21, 18, 22, 19, 23,
                                     24, 28, 25, 29, 26, 30, 27, 31, NO, PC};

/* In the order of each kernel's struct sigcontext. */
static const uint8_t context_x86_64[] = {EIGHT_FROM(8), 5, 4, 6, 3, 1, 0, 2, 7, PC};
static const uint8_t context_i386[] = {7, 6, 5, 4, 3, 2, 1, 0, NO, NO, PC};
static const uint8_t context_s390x[] = {PC, SIXTEEN_FROM(0)};

static const struct signal_trampoline trampolines_x86_64[] = {
    {CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 40, ORDER(context_x86_64)},
};
static const struct signal_trampoline trampolines_i386[] = {
    {CODE("\x58\xb8\x77\0\0\0\xcd\x80"), 20, ORDER(context_i386)},
    {CODE("\xb8\xad\0\0\0\xcd\x80"), 176, ORDER(context_i386)},
};
static const struct signal_trampoline trampolines_arm64[] = {
    {CODE("\x68\x11\x80\xd2\x01\0\0\xd4"), 312, ORDER(perf_arm64)},
};
static const struct signal_trampoline trampolines_arm[] = {
    {CODE("\x77\x70\xa0\xe3\0\0\0\xef"), 32, ORDER(perf_arm)},
    {CODE("\xad\x70\xa0\xe3\0\0\0\xef"), 160, ORDER(perf_arm)},
    {CODE("\x4f\xf0\x77\x07\0\xdf"), 32, ORDER(perf_arm)},
    {CODE("\x4f\xf0\xad\x07\0\xdf"), 160, ORDER(perf_arm)},
};
static const struct signal_trampoline trampolines_s390x[] = {
    {CODE("\x0a\x77"), 184, ORDER(context_s390x)},
    {CODE("\x0a\xad"), 344, ORDER(context_s390x)},
};

static const struct unwind_arch table[] = {
    {.names = "x86_64 amd64 ", .machine = EM_X86_64, .cfi_machine = EM_X86_64, .word = 8,
     .isa = ISA_X86, .slot_count = 16, .sp = 7, .fp = 6, .link = NO, .perf = ORDER(perf_x86_64),
     .compat_machine = EM_386, .compat_perf = ORDER(perf_i386), TRAMPOLINES(trampolines_x86_64)},
    {.names = "k1om ", .machine = MACHINE_K1OM, .cfi_machine = EM_X86_64, .word = 8,
     .isa = ISA_X86, .slot_count = 16, .sp = 7, .fp = 6, .link = NO, .perf = ORDER(perf_x86_64),
     TRAMPOLINES(trampolines_x86_64)},
    {.names = "i386 i486 i586 i686 ", .machine = EM_386, .cfi_machine = EM_386, .word = 4,
     .isa = ISA_X86, .slot_count = 8, .sp = 4, .fp = 5, .link = NO, .perf = ORDER(perf_i386),
     TRAMPOLINES(trampolines_i386)},
    {.names = "aarch64 arm64 ", .machine = MACHINE_ARM64, .cfi_machine = MACHINE_ARM64, .word = 8,
     .isa = ISA_ARM64, .slot_count = 32, .sp = 31, .fp = 29, .link = 30, .link_dwarf = 30,
     .signs_returns = true, .perf = ORDER(perf_arm64), .compat_machine = EM_ARM,
     .compat_perf = ORDER(perf_arm_on_arm64), TRAMPOLINES(trampolines_arm64)},
    {.names = "armv ", .machine = EM_ARM, .cfi_machine = EM_ARM, .word = 4,
     .isa = ISA_ARM, .slot_count = 15, .sp = 13, .fp = 11, .link = 14, .link_dwarf = 14,
     .perf = ORDER(perf_arm), TRAMPOLINES(trampolines_arm)},
    {.names = "ppc64le ", .machine = EM_PPC64, .cfi_machine = EM_PPC64, .word = 8,
     .isa = ISA_PPC, .slot_count = 32, .sp = 1, .fp = NO, .link = SLOT_PPC_LINK, .link_dwarf = 65,
     .perf = ORDER(perf_ppc64)},
    {.names = "s390x ", .machine = EM_S390, .cfi_machine = EM_S390, .word = 8, .big_endian = true,
     .isa = ISA_S390, .slot_count = 32, .sp = 15, .fp = NO, .link = 14, .link_dwarf = 14,
     .cfa_above_sp = 160, .perf = ORDER(perf_s390x), TRAMPOLINES(trampolines_s390x)},
};
// clang-format on

const struct unwind_arch *unwind_arch_named(const char *machine)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        for (const char *name = table[i].names; *name; name = strchr(name, ' ') + 1)
            if (strncmp(machine, name, strcspn(name, " ")) == 0)
                return &table[i];
    return NULL;
}

const struct unwind_arch *unwind_arch_of_elf(uint16_t machine, unsigned bits)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (table[i].machine == machine && table[i].word * 8U == bits)
            return &table[i];
    return NULL;
}

uint8_t unwind_arch_slot(const struct unwind_arch *arch, uint64_t dwarf_number)
{
    if (dwarf_number < arch->slot_count)
        return (uint8_t)dwarf_number;
    return dwarf_number == arch->link_dwarf ? arch->link : SLOT_NONE;
}

uint64_t unwind_perf_mask(const struct unwind_arch *kernel)
{
    uint64_t mask = 0;
    for (size_t bit = 0; bit < kernel->perf.count; bit++)
        if (kernel->perf.slots[bit] != SLOT_NONE)
            mask |= UINT64_C(1) << bit;
    return mask;
}

void unwind_registers_set(struct unwind_registers *registers, uint8_t slot, uint64_t value)
{
    if (slot == SLOT_PC) {
        registers->pc = value;
    } else if (slot != SLOT_NONE) {
        registers->values[slot] = value;
        registers->known |= UINT64_C(1) << slot;
    }
}

bool unwind_registers_from_perf(const struct unwind_arch *kernel, uint64_t abi, uint64_t mask,
                                const uint64_t *values, struct unwind_registers *registers)
{
    if (abi == 0)
        return false;
    bool compat = abi == PERF_ABI_32 && kernel->word == 8;
    const struct unwind_arch *arch =
        compat ? unwind_arch_of_elf(kernel->compat_machine, 32) : kernel;
    struct register_order order = compat && arch ? kernel->compat_perf : kernel->perf;
    registers->arch = arch;
    registers->pc = registers->known = 0;
    for (size_t bit = 0; bit < order.count; bit++) {
        if (mask >> bit & 1) {
            uint64_t value = *values++;
            unwind_registers_set(registers, order.slots[bit],
                                 abi == PERF_ABI_32 ? (uint32_t)value : value);
        }
    }
    return registers->pc != 0 && (registers->known >> (arch ? arch : kernel)->sp & 1);
}
