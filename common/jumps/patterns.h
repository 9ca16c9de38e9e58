/*
 * What each machine's patterns report, and tables.c makes of it. Compilers hoist a table's address
 * far from the jump that uses it, so the two are found apart and paired afterwards.
 */
#pragma once

#include "common/base/cursor.h"
#include "common/jumps/jumps.h"
#include "common/machine/bits.h"

/* A part's bytes. */
struct scan {
    const struct code_image *image;
    uint64_t address;
    struct bytes code;
    bool thumb, big_endian;
};

/* The value at an offset, in the byte order of instructions; 0 outside the part. */
uint64_t scan_uint(const struct scan *scan, size_t offset, unsigned width);
/* An address-sized value anywhere in the image. */
bool image_read_pointer(const struct code_image *image, uint64_t address, uint64_t *value);

enum table_origin {
    ORIGIN_ABSOLUTE,
    ORIGIN_TABLE,
    ORIGIN_LABEL,
};

/* A target is the origin plus an entry shifted left. */
struct table_format {
    enum table_origin origin;
    uint64_t label;
    uint8_t width; /* 0 for no format */
    uint8_t shift;
    bool is_signed;
    uint32_t count; /* from the range check before the jump, or 0 */
};

static inline struct table_format format_absolute(const struct code_image *image)
{
    return (struct table_format){.origin = ORIGIN_ABSOLUTE, .width = image->bits == 32 ? 4 : 8};
}

static inline struct table_format format_relative(unsigned width)
{
    return (struct table_format){.origin = ORIGIN_TABLE, .width = width, .is_signed = true};
}

/* An instruction that puts an address, perhaps a table's, in a register. */
struct table_address {
    uint64_t at, address;
    uint64_t pointer; /* where the address was loaded from, or 0 */
    unsigned reg;
};

struct table_jump {
    uint64_t at;
    uint64_t table;                 /* where the pattern itself tells; else 0 */
    uint32_t registers;             /* a bit for each that may hold the table's address; or 0 */
    struct table_format formats[3]; /* to try in turn */
    bool to_branches;               /* it jumps into a run of ARM branch instructions */
};

struct patterns {
    VECTOR(struct table_address) addresses;
    VECTOR(struct table_jump) jumps;
    uint64_t base; /* i386's GOT or PowerPC's TOC, once the prologue has given it */
};

void patterns_add_address(struct patterns *found, const struct scan *scan, size_t offset,
                          unsigned reg, uint64_t address);

enum branch_kind {
    BRANCH_NONE,
    BRANCH_JUMP,
    BRANCH_CALL,
};

/* One family of machines, from its arch_*.c. Any function may be NULL. */
struct jump_arch {
    uint16_t family;
    void (*scan)(const struct scan *scan, struct patterns *found);
    /* The direct branches that can reach another section, which take `branch_size` bytes. */
    enum branch_kind (*branch_at)(const struct scan *scan, size_t at, uint64_t *distance);
    uint8_t branch_size;
    bool splits_unnamed; /* cold parts are sought in code without symbols */
    /* Whether a target of an uncounted table of narrow entries starts a block. */
    bool (*starts_block)(const struct code_image *image, uint64_t target);
};

extern const struct jump_arch jumps_x86, jumps_arm64, jumps_arm, jumps_powerpc, jumps_s390,
    jumps_riscv;
const struct jump_arch *jump_arch_of(const struct code_image *image) NEVER_NULL;

/* Whether `address` may lie in a cold part of the outline's function, which is stored in *part. */
bool outline_may_own(const struct code_image *image, const struct outline *outline,
                     uint64_t address, struct code_part *part);
/* Replaces the outline's tables with those of its parts. */
void outline_find_tables(const struct code_image *image, struct outline *outline);
/* Reads the part into `storage`. Bytes that are missing end it early. */
struct scan scan_part(const struct code_image *image, struct code_part part,
                      struct buffer *storage);
