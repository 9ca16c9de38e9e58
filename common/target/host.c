#include "common/target/host.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "common/base/input_file.h"
#include "common/machine/machine.h"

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
    machine_named(host.architecture, &host.machine, &host.bits);
    AUTO_FREE char *path = must_format("%s/proc/sys/kernel/random/boot_id", root);
    AUTO_FREE char *boot_id = input_first_line(path);
    if (boot_id)
        set_text(host.boot_id, boot_id);
    return host;
}
