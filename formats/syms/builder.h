/*
 * Collects one layer of a snapshot and encodes it. Rows may be added in any order. Strings are
 * numbers in `strings`, 0 for none. A zeroed builder is empty; use each from one thread at a time.
 *
 * Rows of one table should not overlap in both address and time. Where they do, a reader takes the
 * one that starts at the highest address.
 */
#pragma once

#include "common/base/string_pool.h"
#include "formats/syms/syms.h"

struct syms_function_row {
    uint64_t start;
    uint32_t size;
    uint32_t name; /* the exact symbol, still mangled; 0 for a range with no name */
    uint32_t path; /* its source file */
    uint32_t flags;
    uint64_t owner; /* for a cold part, the start of the function that it was split from; else 0 */
    struct syms_interval when;
};

struct syms_mention_row {
    uint64_t address;
    uint32_t kind, name;
};

/* A function as the debug information has it. Scope n is scopes.items[n - 1], and 0 is none. */
struct syms_scope_row {
    uint32_t parent; /* a lower number; 0 for the function that holds the code */
    uint32_t name;   /* the linkage name where there is one, else the qualified name */
    uint32_t path;   /* where it is declared */
    uint32_t call_path, call_line; /* where the parent calls it */
    uint32_t line;                 /* where it is declared */
    uint32_t call_discriminator;
    uint32_t producer; /* the compiler and its options, for the function that holds the code */
};

struct syms_line_row {
    uint64_t start;
    uint32_t size;
    uint32_t path, line;
    uint32_t scope;         /* the innermost */
    uint32_t when;          /* n for intervals.items[n - 1], or 0 for always */
    uint32_t discriminator; /* tells the blocks of one line apart */
};

struct syms_code_row {
    uint64_t start;
    uint32_t size, flags;
    size_t at; /* in code_bytes */
    struct syms_interval when;
};

/* These details were looked for here, so their absence means that there are none. */
struct syms_cover_row {
    uint64_t start;
    uint32_t size, details;
};

struct syms_checksum_row {
    uint32_t path;
    uint8_t md5[SYMS_MD5_SIZE]; /* of the source file, as the compiler saw it */
};

struct syms_text_row {
    uint32_t path;
    bool changed; /* the file is known to differ from what was compiled */
    struct bytes text;
};

struct syms_builder {
    struct syms_header header; /* its warnings and loads are taken from the vectors below */
    struct arena arena;        /* for whatever the header points to */
    struct string_pool strings;
    string_vector warnings;
    VECTOR(struct syms_load) loads;
    VECTOR(struct syms_function_row) functions;
    VECTOR(struct syms_mention_row) mentions; /* those outside every function are dropped */
    VECTOR(struct syms_scope_row) scopes;
    VECTOR(struct syms_line_row) lines;
    VECTOR(struct syms_interval) intervals;
    VECTOR(struct syms_code_row) code;
    struct buffer code_bytes;
    VECTOR(struct syms_cover_row) covers;
    VECTOR(struct syms_checksum_row) checksums;
    VECTOR(struct syms_text_row) texts;
};

void syms_builder_free(struct syms_builder *builder);
#define AUTO_SYMS_BUILDER CLEANUP(syms_builder_free)

/* Repeats are dropped. */
void syms_builder_warn(struct syms_builder *builder, const char *format, ...) PRINTF_LIKE(2, 3);
/* These two copy the bytes. A text above SYMS_TEXT_MAX is left out, with a warning. */
void syms_builder_add_code(struct syms_builder *builder, uint64_t start, struct bytes code,
                           uint32_t flags, struct syms_interval when);
void syms_builder_add_text(struct syms_builder *builder, uint32_t path, struct bytes text,
                           bool changed);

#define SYMS_TEXT_MAX (8u << 20)

/* A file is syms_encode_start(), any number of layers, then syms_encode_end(). */
void syms_encode_start(struct buffer *out);
/* Sorts the builder's tables. Returns the layer's digest, which leaves `created` out. */
uint64_t syms_encode_layer(struct syms_builder *builder, struct buffer *out);
void syms_encode_end(struct buffer *out);
