#include "gensyms/arch/arch.h"

const struct elf_arch *elf_arch_of(uint16_t machine)
{
    static const struct elf_arch none, *const all[] = {&elf_x86_64, &elf_k1om, &elf_i386,
                                                       &elf_arm64,  &elf_arm,  &elf_ppc64,
                                                       &elf_ppc,    &elf_s390, &elf_riscv};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i]->machine == machine)
            return all[i];
    return &none;
}
