/* A snapshot's layers and blocks as the reader holds them. For formats/ only. */
#pragma once

#include "common/base/map.h"
#include "common/base/string_pool.h"
#include "formats/container/scanner.h"
#include "formats/syms/builder.h"
#include "formats/syms/layout.h"
#include "formats/syms/reader.h"

/* The rows of a range block. */
struct ranges {
    uint64_t *start;
    uint32_t *size;
    uint32_t *field[RANGE_FIELDS_MAX];
    struct syms_interval *when; /* NULL when every row is always live */
    uint64_t *reach;            /* the highest end up to each row; NULL when no rows overlap */
};

enum block_state {
    BLOCK_MISSING,
    BLOCK_STORED,
    BLOCK_LOADED,
    BLOCK_DAMAGED
};

struct block {
    struct block_entry entry;
    uint64_t reach; /* the highest key of this and the earlier blocks of its kind */
    struct chunk chunk;
    enum block_state state;

    /* Once loaded: `count` rows, in the members that its kind uses. */
    size_t count;
    struct ranges ranges;
    struct {
        uint64_t *address;
        uint32_t *kind, *name;
        size_t count;
    } mentions;
    struct syms_scope_row *scopes;
    size_t scope_count;
    const uint8_t **code; /* each row's bytes */
    const char **strings;
    struct syms_checksum_row *checksums;
    struct syms_text_row text;
};

struct block_list {
    struct block *items;
    uint64_t *first; /* each block's first key */
    size_t count;
};

struct syms_layer {
    struct syms_set *set;
    const char *file;
    struct syms_header header;
    uint64_t digest;
    struct chunk head;
    struct block_list blocks[BLOCK_KINDS];
    uint32_t next_alike; /* in the set's index, or MAP_NONE */
};

struct syms_set {
    struct arena arena;
    VECTOR(struct syms_layer *) layers;
    struct map alike;            /* the newest of the layers that could match one identity */
    VECTOR(struct bytes) mapped; /* files */
    VECTOR(void *) allocated;
    struct string_pool warnings;
    struct unpacker unpacker;
    struct buffer payload;
    u64_vector column;
};

void syms_set_warn(struct syms_set *set, const char *format, ...) PRINTF_LIKE(2, 3);

/* False, after a warning, when the block is missing or damaged. */
bool block_load(struct syms_layer *layer, enum block_kind kind, struct block *block);
/* NULL for 0, and for a string that cannot be read. */
const char *layer_string(struct syms_layer *layer, uint32_t number);

struct range_row {
    const struct block *block;
    size_t index;
    uint64_t start, end;
    struct syms_interval when;
};

struct range_row range_row_at(const struct block *block, size_t index);

static inline uint32_t range_field(const struct range_row *row, unsigned field)
{
    return row->block->ranges.field[field][row->index];
}

/* Whether a loaded block of lines has the two optional tables. */
static inline bool block_has_compiler_tables(const struct block *block)
{
    return block->ranges.field[LINE_DISCRIMINATOR];
}

/* The row that counts at `address` at `time`. */
bool layer_find_range(struct syms_layer *layer, enum block_kind kind, uint64_t address,
                      uint64_t time, struct range_row *row);
/* The first moment after `time` and before `limit` at which a row at `address` begins, or `limit`.
 */
uint64_t layer_next_start(struct syms_layer *layer, enum block_kind kind, uint64_t address,
                          uint64_t time, uint64_t limit);
struct syms_function layer_function(struct syms_layer *layer, const struct range_row *row);
