#include "common/target/host.h"

#include <elf.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "common/base/input_file.h"
#include "common/base/text.h"

/* Not in older C libraries. */
enum {
    MACHINE_K1OM = 181,
    MACHINE_AARCH64 = 183,
    MACHINE_RISCV = 243,
    MACHINE_LOONGARCH = 258,
};

/* The first prefix that fits wins. */
static const struct {
    const char *prefix;
    uint16_t machine;
    uint8_t bits;
} architectures[] = {
    {"x86_64", EM_X86_64, 64},
    {"k1om", MACHINE_K1OM, 64},
    {"i386", EM_386, 32},
    {"i486", EM_386, 32},
    {"i586", EM_386, 32},
    {"i686", EM_386, 32},
    {"aarch64", MACHINE_AARCH64, 64},
    {"arm64", MACHINE_AARCH64, 64},
    {"arm", EM_ARM, 32},
    {"ppc64", EM_PPC64, 64},
    {"ppc", EM_PPC, 32},
    {"s390x", EM_S390, 64},
    {"s390", EM_S390, 32},
    {"mips64", EM_MIPS, 64},
    {"mips", EM_MIPS, 32},
    {"riscv64", MACHINE_RISCV, 64},
    {"riscv32", MACHINE_RISCV, 32},
    {"loongarch64", MACHINE_LOONGARCH, 64},
    {"sparc64", EM_SPARCV9, 64},
};

bool host_machine_of(const char *architecture, uint16_t *machine, uint8_t *bits)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        if (text_starts_with(architecture, architectures[i].prefix)) {
            *machine = architectures[i].machine;
            *bits = architectures[i].bits;
            return true;
        }
    }
    return false;
}

static void set_text(char field[HOST_TEXT_SIZE], const char *text)
{
    snprintf(field, HOST_TEXT_SIZE, "%.*s", HOST_TEXT_SIZE - 1, text);
}

struct host_facts host_facts_read(const char *root)
{
    struct host_facts host = {.bits = sizeof(void *) * 8,
                              .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    struct utsname names;
    if (uname(&names) == 0) {
        set_text(host.name, names.nodename);
        set_text(host.release, names.release);
        set_text(host.architecture, names.machine);
    }
    host_machine_of(host.architecture, &host.machine, &host.bits);
    AUTO_FREE char *path = must_format("%s/proc/sys/kernel/random/boot_id", root);
    AUTO_FREE char *boot_id = input_first_line(path);
    if (boot_id)
        set_text(host.boot_id, boot_id);
    return host;
}
