/*
 * What the collector and gensyms must agree on about an ELF file: its machine, its load segments
 * and its identity. Any class and byte order is read, in small pieces, so that a large program
 * costs no resident memory. docs/container.md defines the identities.
 */
#pragma once

#include "common/module/identity.h"

/* Where an image is: in `memory` when that has data, else in `fd` from `offset` on. Borrowed. */
struct elf_source {
    int fd;
    uint64_t offset;
    struct bytes memory;
};

static inline struct elf_source elf_source_file(int fd, uint64_t offset)
{
    return (struct elf_source){.fd = fd, .offset = offset};
}

static inline struct elf_source elf_source_memory(struct bytes memory)
{
    return (struct elf_source){.fd = -1, .memory = memory};
}

struct elf_image {
    /*
     * All but `path`. The kind is MODULE_USER for what looks like a program, and MODULE_SHARED
     * otherwise; a caller that knows which file a process executed knows better.
     */
    struct module_info module;
    uint16_t type;         /* e_type */
    uint64_t entry;        /* e_entry */
    uint64_t size;         /* from the ELF header to the end of what it describes */
    bool debug_only;       /* its code was taken out, so its segments say nothing of offsets */
    const char *debuglink; /* the name in .gnu_debuglink, or NULL */
};

enum elf_effort {
    /* Only headers and notes are read. The identity is the bare build id, or IDENTITY_NONE. */
    ELF_HEADERS_ONLY,
    /* The whole identity. A debug-only file with no build id still has IDENTITY_NONE. */
    ELF_IDENTIFY,
};

/* The segments and strings go to `arena`. Damaged section headers are treated as absent. */
struct error *elf_image_read(struct elf_source source, enum elf_effort effort, struct arena *arena,
                             struct elf_image *image) MUST_CHECK;

/* Whether an ELF header starts here. */
bool elf_image_is_at(struct elf_source source);
/*
 * Where the image that holds the byte at `offset` of `fd` starts: at 0 for an ordinary file, and at
 * a multiple of ELF_ARCHIVE_ALIGNMENT inside an archive. False when there is none.
 */
bool elf_image_find_start(int fd, uint64_t offset, uint64_t *start);

#define ELF_ARCHIVE_ALIGNMENT 4096

/* Finds the GNU build id in a run of ELF notes that are padded to `alignment`. Empty if none. */
struct bytes elf_notes_build_id(struct bytes notes, bool big_endian, unsigned alignment);
