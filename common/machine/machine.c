#include "common/machine/machine.h"

/* The first name that fits wins. */
static const struct machine machines[] = {
    {EM_NONE, EM_NONE, "", "", 4},
    {EM_X86_64, EM_X86_64, "x86_64 amd64 ", "", 1, ELFDATA2LSB, .frame_records = true},
    {EM_K1OM, EM_X86_64, "k1om ", "", 1, ELFDATA2LSB, .frame_records = true},
    {EM_386, EM_X86_64, "", "i386 i486 i586 i686 ", 1, ELFDATA2LSB, .frame_records = true},
    {EM_AARCH64, EM_AARCH64, "aarch64 arm64 ", "", 4, ELFDATA2LSB, .frame_records = true},
    {EM_ARM, EM_ARM, "", "arm ", 4, ELFDATA2LSB, .mode_bit = true, .thumb = true, .exidx = true},
    {EM_PPC64, EM_PPC64, "ppc64 ", "", 4, .call_slack = 20}, /* a nop and a traceback table */
    {EM_PPC, EM_PPC64, "", "ppc ", 4},
    {EM_S390, EM_S390, "s390x ", "s390 ", 2, ELFDATA2MSB, .call_slack = 6},
    {EM_MIPS, EM_MIPS, "mips64 ", "mips ", 4, .mode_bit = true},
    {EM_RISCV, EM_RISCV, "riscv64 ", "riscv32 ", 2, ELFDATA2LSB},
    {EM_LOONGARCH, EM_LOONGARCH, "loongarch64 ", "", 4},
    {EM_SPARCV9, EM_SPARCV9, "sparc64 ", "", 4},
};

const struct machine *machine_of(uint16_t number)
{
    for (size_t i = 1; i < COUNT_OF(machines); i++)
        if (machines[i].number == number)
            return &machines[i];
    return machines;
}

static bool starts_with_one_of(const char *name, const char *prefixes)
{
    while (*prefixes && strncmp(name, prefixes, strcspn(prefixes, " ")) != 0)
        prefixes = strchr(prefixes, ' ') + 1;
    return *prefixes;
}

bool machine_named(const char *name, uint16_t *number, uint8_t *bits)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        bool wide = starts_with_one_of(name, machines[i].names_64);
        if (wide || starts_with_one_of(name, machines[i].names_32)) {
            *number = machines[i].number;
            *bits = wide ? 64 : 32;
            return true;
        }
    }
    return false;
}
