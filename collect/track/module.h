/*
 * A module as the collector knows it: a mapped file, the vDSO, the kernel, one of its modules, or
 * a process's generated code. Modules are counted references, held by their mappings.
 */
#pragma once

#include "collect/track/mapped_file.h"
#include "formats/trc/writer.h"

struct module {
    struct trc_keyed_module traced; /* `traced.key` is never reused */
    struct record_mmap mapped;      /* the record that first named it */
    unsigned references;
    bool described;  /* `traced.info` is complete, which waits for the first sample */
    bool is_needed;  /* by a sample of the trace being written */
    bool is_program; /* a process executed it */
    bool is_elf;     /* as far as anyone can tell */

    /* Its ELF image is `memory` when that is not empty, otherwise in `file`. */
    struct bytes memory;
    struct mapped_file file;
    uint64_t elf_offset, elf_size; /* the offset is not 0 inside an archive */

    bool off_path; /* gensyms would not find it by its path */
    bool settled;  /* it has been saved in the trace, or never will be */
    uint64_t used; /* the module table's clock when it was last mapped or read */
    char *own_path;
    struct arena storage;
};

/* Starts with one reference. `mapped` is copied, and may be NULL. */
struct module *module_new(uint64_t key, enum module_kind kind, const char *path,
                          const struct record_mmap *mapped) NEVER_NULL;
struct module *module_hold(struct module *module);
/* Accepts NULL. */
void module_release(struct module *module);

/* Whether the file is named like a library: "libc.so.6", "plugin.so". */
bool module_path_is_library(const char *path);
