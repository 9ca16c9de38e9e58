/*
 * The table that Go's runtime keeps about its own functions, and that `strip` leaves in place:
 * names, lines, inlines and frame sizes. Go 1.18 and later. Addresses are link-time ones.
 */
#pragma once

#include <gelf.h>

#include "common/base/buffer.h"
#include "common/base/vector.h"

/* The file's loaded bytes. `read` gives how many there were, up to `size`. */
struct go_memory {
    size_t (*read)(const void *context, uint64_t address, void *out, size_t size);
    const void *context;
};

struct go_part {
    uint64_t address, size;
};

struct go_table {
    bool big_endian;
    bool has_start_lines; /* from Go 1.20 */
    uint8_t quantum;      /* of instruction addresses */
    uint32_t count;       /* of functions */
    uint64_t text, function_data;
    struct go_part names, units, files, values, functions;
};

enum go_function_flags {
    GO_TOP_FRAME = 1, /* nothing calls it */
    GO_WRITES_SP = 2, /* it may be on another stack than its caller */
};

struct go_function {
    uint64_t entry, end;
    uint32_t name, unit, start_line;
    uint32_t frame_sizes, files, lines, inlines; /* for go_runs(); 0 for none */
    uint64_t inlined_calls;                      /* the address of their table, or 0 */
    uint8_t flags;
};

/* A value that holds from the previous run's end, or from the function's entry. */
struct go_run {
    uint64_t end;
    int32_t value;
};
typedef VECTOR(struct go_run) go_run_vector;

struct go_inlined_call {
    uint32_t name, start_line;
    uint64_t call; /* an address whose line and inlining are those of the call */
};

/* False for a file that Go did not link, or whose table is of another version or damaged. */
bool go_table_find(Elf *elf, struct go_memory memory, struct go_table *table);

/* Functions are numbered in order of address. Gives `count` for an address in none. */
uint32_t go_function_index(const struct go_table *table, struct go_memory memory, uint64_t address);
bool go_function_read(const struct go_table *table, struct go_memory memory, uint32_t index,
                      struct go_function *function);

/* Replaces `runs` with one of the function's series of values. */
void go_runs(const struct go_table *table, struct go_memory memory,
             const struct go_function *function, uint32_t series, go_run_vector *runs);
/* The value at an address of the function, or -1. */
int32_t go_runs_at(const go_run_vector *runs, uint64_t address);

bool go_inlined_call(const struct go_table *table, struct go_memory memory,
                     const struct go_function *function, int32_t index,
                     struct go_inlined_call *call);

/* Each replaces what `text` holds and returns it: "" when the table is damaged. */
const char *go_name(const struct go_table *table, struct go_memory memory, uint32_t name,
                    struct buffer *text);
const char *go_file(const struct go_table *table, struct go_memory memory,
                    const struct go_function *function, int32_t file, struct buffer *text);
