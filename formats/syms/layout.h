/* The constants and records of docs/syms-format.md that the encoder and the reader share. */
#pragma once

#include "common/base/vector.h"
#include "formats/container/layout.h"
#include "formats/syms/syms.h"

enum {
    SYMS_CHUNK_LAYER = CHUNK_TYPE('M', 'O', 'D', 'L'),
    SYMS_CHUNK_DONE = CHUNK_TYPE('D', 'O', 'N', 'E'),
};

enum block_kind {
    BLOCK_FUNCTIONS,
    BLOCK_LINES,
    BLOCK_CODE,
    BLOCK_COVERS,
    BLOCK_CHECKSUMS,
    BLOCK_TEXT,
    BLOCK_STRINGS,
    BLOCK_KINDS,
};

uint32_t block_type_of(enum block_kind kind);
/* BLOCK_KINDS for a type that is no block's. */
enum block_kind block_kind_of(uint32_t type);

/* The columns of a range block: these four, then the fields of its kind. */
enum {
    RANGE_SIZE,
    RANGE_START,
    RANGE_FROM,
    RANGE_UNTIL,
    RANGE_COLUMNS
};
enum {
    FUNCTION_NAME,
    FUNCTION_PATH,
    FUNCTION_FLAGS,
    FUNCTION_OWNER,
    RANGE_FIELDS_MAX
};
enum {
    MENTION_ADDRESS,
    MENTION_KIND,
    MENTION_NAME,
    MENTION_COLUMNS
};
enum {
    LINE_PATH,
    LINE_NUMBER,
    LINE_SCOPE,
    LINE_DISCRIMINATOR /* in an optional table */
};
enum {
    SCOPE_PARENT,
    SCOPE_NAME,
    SCOPE_PATH,
    SCOPE_CALL_PATH,
    SCOPE_CALL_LINE,
    SCOPE_LINE, /* this and the rest are in an optional table */
    SCOPE_CALL_DISCRIMINATOR,
    SCOPE_PRODUCER,
    SCOPE_COLUMNS
};

struct range_shape {
    unsigned fields;
    unsigned deltas; /* bit n: field n is stored as a difference */
};

struct range_shape range_shape_of(enum block_kind kind);

struct block_entry {
    uint32_t type, checksum;
    uint64_t first, last; /* keys, both included */
    struct syms_interval when;
};

typedef VECTOR(struct block_entry) block_entry_vector;

/* These write and read a whole MODL payload, and return the layer's digest. */
uint64_t layer_head_encode(const struct syms_header *header, const block_entry_vector *entries,
                           struct buffer *out);
uint64_t layer_head_decode(struct cursor *in, struct arena *arena, struct syms_header *header,
                           block_entry_vector *entries);
