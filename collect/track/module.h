/*
 * A module as the collector knows it: a mapped file, the vDSO, the kernel, one of its modules, or
 * a process's generated code. Modules are counted references, held by their mappings.
 */
#pragma once

#include "formats/trc/writer.h"

struct module {
    /* `traced.key` is never reused. `traced.info` is complete once a mapping has been resolved. */
    struct trc_keyed_module traced;
    /* For the unwinder's tables. `release_unwind` is called when the module goes. */
    void *unwind;
    void (*release_unwind)(void *unwind);

    unsigned references;
    struct module_file *file; /* NULL unless it is an ELF image */
    struct arena storage;
};

/* Where a module's ELF image is: in memory when `bytes` is not empty, otherwise in a file. */
struct module_image {
    struct bytes bytes; /* lasts as long as the module */
    int fd;             /* borrowed until the tracker's next record: map it, read it or dup it */
    uint64_t offset;    /* of the ELF header, which is not 0 inside an archive */
};

/* False for generated code and the kernel, and when the file that was mapped cannot be had. */
bool module_get_image(struct module *module, struct module_image *image);

struct module *module_new(uint64_t key, enum module_kind kind, const char *path) NEVER_NULL;
struct module *module_hold(struct module *module);
void module_release(struct module *module);
