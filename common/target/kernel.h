/*
 * The running kernel and its modules, as a trace and a snapshot describe them. `root` is put before
 * /proc and /sys: "" for this machine. What cannot be read is left unknown, which is no error.
 */
#pragma once

#include "common/base/vector.h"
#include "common/module/identity.h"

#define KERNEL_MODULE_PATH "[kernel]"

/* Reads only the start of kallsyms. The load address is 0 when addresses are hidden. */
struct module_info kernel_describe(const char *root);

struct kernel_module {
    const char *name;     /* as in /proc/modules */
    uint64_t start, size; /* cut short where the next module starts */
};

typedef VECTOR(struct kernel_module) kernel_module_vector;

/* Fills `modules` in order of address, leaving out those whose address is hidden. */
void kernel_list_modules(const char *root, struct arena *arena, kernel_module_vector *modules);
/*
 * Reads the module's build id and sections from /sys. Its path is "NAME.ko". Only root may read the
 * sections, and their sizes, which /sys does not give, are 0.
 */
struct module_info kernel_describe_module(const char *root, const struct kernel_module *module,
                                          struct arena *arena);
/*
 * The digest is of the name, so that with no build id to go by, another module that had this
 * address in another boot is still told apart. `build_id` may be empty.
 */
struct identity kernel_module_identity(const char *name, struct bytes build_id, uint64_t start);
