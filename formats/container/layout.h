/* The constants of docs/container.md. */
#pragma once

#include "formats/container/kind.h"

#define CONTAINER_VERSION 1
#define CONTAINER_MAGIC "\x89TPROF\r\n"
#define CHUNK_MARKER "\xf5\x43\x4b\x9a"

enum {
    CONTAINER_MAGIC_SIZE = 8,
    CHUNK_MARKER_SIZE = 4,
    CHUNK_HEADER_SIZE = 24,
    CHUNK_PAYLOAD_MAX = 16 << 20,
    CHUNK_STORED_MAX = 17 << 20,
    CHUNK_RATIO_MAX = 128,
    TABLE_ROWS_MAX = 65536,
};

/* A chunk type, as the u32 that its four letters read as. */
#define CHUNK_TYPE(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

static inline bool chunk_type_is_optional(uint32_t type)
{
    return (type & 0xff) >= 'a' && (type & 0xff) <= 'z';
}

static inline const char *container_kind_letters(enum container_kind kind)
{
    return kind == CONTAINER_TRC ? "TRC " : "SYMS";
}
