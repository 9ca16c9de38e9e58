/*
 * Frames of interpreted code. A run has one module for them, whose addresses are a function's
 * number and a line. The functions are listed in an attached file.
 */
#pragma once

#include "formats/trc/trc.h"

#define INTERPRETED_PATH "[python]"
#define INTERPRETED_LINE_BITS 20
#define INTERPRETED_FUNCTIONS_MAX (1u << 22)

/* Numbered from 1, in the order of the file. */
struct interpreted_function {
    const char *name, *path;
    uint32_t line;
};

static inline struct identity interpreted_identity(const uint8_t run_id[RUN_ID_SIZE])
{
    return identity_generated(run_id, UINT64_MAX);
}

/* A line that does not fit is unknown. */
static inline uint64_t interpreted_address(uint32_t function, uint32_t line)
{
    return (uint64_t)function << INTERPRETED_LINE_BITS | (line >> INTERPRETED_LINE_BITS ? 0 : line);
}

static inline void interpreted_encode(struct interpreted_function function, struct buffer *out)
{
    buffer_put_string(out, function.name);
    buffer_put_string(out, function.path);
    buffer_put_uvar(out, function.line);
}

/* The strings are the cursor's. */
static inline struct interpreted_function interpreted_decode(struct cursor *in)
{
    const char *name = cursor_string(in), *path = cursor_string(in);
    return (struct interpreted_function){name, path, cursor_uvar32(in)};
}
