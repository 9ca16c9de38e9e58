/*
 * Where the things that unwinding needs are in an ELF file. Addresses are link-time ones.
 *
 * Files are read, never mapped, so that one which is cut short meanwhile cannot end the collector.
 */
#pragma once

#include "collect/unwind/arch_table.h"
#include "collect/unwind/unwind.h"
#include "common/base/vector.h"
#include "common/target/eh_frame.h"

/* Absent when its size is 0. */
struct extent {
    uint64_t address, offset, size;
};

struct layout {
    const struct unwind_arch *arch;
    char *path;
    struct identity identity;
    VECTOR(struct extent) segments;
    VECTOR(struct extent) stubs; /* the PLT sections */
    /* The C library's functions that call main and the functions of threads. */
    VECTOR(struct extent) starters;
    struct extent eh_frame, eh_frame_hdr, debug_frame, exidx, debuglink;
    struct eh_index index;
    bool debug_frame_compressed; /* with SHF_COMPRESSED */
    bool debug_frame_gnu_zlib;   /* as .zdebug_frame */
    struct extent entry;         /* where a process starts, and how far that code may reach */
};

/* False when the file is not ELF, or is for an architecture that cannot be unwound. */
bool layout_read(const struct elf_source *file, const struct module_info *module,
                 struct layout *layout);
void layout_free(struct layout *layout);

static inline bool extent_holds(const struct extent *extent, uint64_t address)
{
    return address - extent->address < extent->size;
}

bool layout_address_of(const struct layout *layout, uint64_t offset, uint64_t *address);
/* The PLT section that holds `address`, or NULL. */
const struct extent *layout_stubs_at(const struct layout *layout, uint64_t address);

/* Both give the number of bytes read, which is less than `size` at an end or on an error. */
size_t unwind_file_read(const struct elf_source *file, uint64_t offset, void *out, size_t size);
size_t layout_read_at(const struct layout *layout, const struct elf_source *file, uint64_t address,
                      void *out, size_t size);
