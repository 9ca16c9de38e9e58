#include "collect/unwind/arch_table.h"

#include "common/base/text.h"

#define PERF_ABI_32 1

const struct unwind_arch *unwind_arch_of_elf(uint16_t machine, unsigned bits)
{
    static const struct unwind_arch *const all[] = {&unwind_x86_64, &unwind_k1om,   &unwind_i386,
                                                    &unwind_arm64,  &unwind_arm,    &unwind_ppc64,
                                                    &unwind_s390x,  &unwind_riscv64};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i]->machine == machine && all[i]->word * 8U == bits)
            return all[i];
    return NULL;
}

const struct unwind_arch *unwind_arch_named(const char *name)
{
    uint16_t machine;
    uint8_t bits;
    const struct unwind_arch *arch =
        machine_named(name, &machine, &bits) ? unwind_arch_of_elf(machine, bits) : NULL;
    return arch && (!arch->only_named || text_starts_with(name, arch->only_named)) ? arch : NULL;
}

bool unwind_arch_chains_frames(const struct unwind_arch *arch)
{
    return machine_of(arch->machine)->frame_records;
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
    const struct unwind_arch *arch = compat ? kernel->compat : kernel;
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

uint64_t unwind_perf_pack(const struct unwind_arch *kernel, bool compat, uint64_t sp, uint64_t pc,
                          uint64_t values[2])
{
    compat = compat && kernel->compat;
    struct register_order order = compat ? kernel->compat_perf : kernel->perf;
    uint8_t sp_slot = compat ? kernel->compat->sp : kernel->sp;
    uint64_t mask = 0;
    for (size_t bit = 0, count = 0; bit < order.count && count < 2; bit++) {
        if (order.slots[bit] == sp_slot || order.slots[bit] == SLOT_PC) {
            mask |= UINT64_C(1) << bit;
            values[count++] = order.slots[bit] == SLOT_PC ? pc : sp;
        }
    }
    return mask;
}
