/* Where each release of CPython keeps things, in bytes, on a 64-bit little-endian machine. */
#pragma once

#include "common/base/buffer.h"

#define PYTHON_MINOR_MIN 9
#define PYTHON_MINOR_MAX 14

/* In every release. */
enum {
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_LENGTH = 16,
    PYTHON_BYTES_DATA = 32,
    PYTHON_STRING_STATE = 32,
    PYTHON_CODE_HEADER_SIZE = 144,
};

/* An offset of 0 in the lists of threads and calls means that the release has no such field. */
struct python_layout {
    unsigned minor;
    struct python_lists {
        uint32_t first_interpreter, next_interpreter, first_thread, next_thread;
        uint32_t pthread, tid, frame;
    } lists;
    /* Each call of the interpreter's loop, in its native frame. */
    struct {
        uint8_t innermost, outer, frame;
    } call;
    struct {
        uint8_t caller, code, position, is_entry, owner;
    } frame;
    struct {
        uint8_t name, path, first_line, lines, instructions;
    } code;
    uint8_t ascii_data, other_data;
    /* Since 3.13 the lists move between patch releases, and the runtime starts with a table. */
    struct python_lists lists_in_table;
};

/* NULL for a release that is not known. */
const struct python_layout *python_layout_of(unsigned minor);

/* The line of the instruction `offset` bytes into its code, or 0 when it has none. */
uint32_t python_line_at(unsigned minor, struct bytes table, uint32_t first_line, uint64_t offset);
