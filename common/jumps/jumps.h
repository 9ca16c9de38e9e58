/*
 * The outline of a function: its parts and its jump tables, found from byte patterns with no
 * disassembler. gensyms outlines a function in its ELF file to learn which bytes to store, and
 * tprof outlines it again in those bytes to learn where its indirect jumps go.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/vector.h"
#include "common/machine/machine.h"

/* The parts of one function are followed up to these limits. */
#define OUTLINE_BYTES_MAX (16u << 20)
#define OUTLINE_PARTS_MAX 64

struct code_range {
    uint64_t start, end;
};
typedef VECTOR(struct code_range) code_range_vector;

/* Sorts the ranges, and joins those that overlap or lie at most `gap` apart. */
void code_ranges_merge(code_range_vector *ranges, uint64_t gap);

/* A function, or a piece that the compiler split from one. */
struct code_part {
    uint64_t start, end;
    uint64_t owner; /* as in syms_function */
    bool named, thumb;
};

/* A module's memory, and the functions in it. */
struct code_image {
    uint16_t machine;
    uint8_t bits;
    bool big_endian;
    uint64_t slide; /* added to the absolute addresses that code and tables hold */
    void *context;
    /* Appends up to `size` bytes, with relocations applied, and returns how many. */
    size_t (*read)(void *context, uint64_t address, size_t size, struct buffer *out);
    bool (*find)(void *context, uint64_t address, struct code_part *part);
};

struct jump_table {
    struct code_range extent;
    uint32_t first_target, target_count;
    bool is_code; /* its entries are branch instructions, and are themselves the targets */
};

struct jump_link {
    uint64_t jump; /* an address inside the instruction; a pattern can also match where none is */
    uint32_t table;
    bool guessed; /* nothing near the jump ties it to this table of labels */
};

struct outline {
    VECTOR(struct code_part) parts; /* the first has the entry */
    VECTOR(struct jump_table) tables;
    u64_vector targets;
    VECTOR(struct jump_link) links;
    code_range_vector pointers; /* where the addresses of tables were read from */
};

void outline_free(struct outline *outline);
#define AUTO_OUTLINE CLEANUP(outline_free)

/* The function that `part` was split from, or `part` itself. Works on stripped code too. */
struct code_part outline_owner(const struct code_image *image, struct code_part part);
/* Adds the part unless it is there or the limit is reached, and tells whether it did. */
bool outline_add_part(struct outline *outline, struct code_part part);
/* Given at least the first part, adds the cold parts that it leads to, and all jump tables. */
void outline_complete(const struct code_image *image, struct outline *outline);

/* Appends the targets of whatever looks like a direct call in the part. */
void outline_calls(const struct code_image *image, struct code_part part, u64_vector *targets);
/* Whether the part's last instruction looks like a call, as in a function that never returns. */
bool outline_ends_in_call(const struct code_image *image, struct code_part part);
