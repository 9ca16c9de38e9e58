/* The symbols that simpleperf copies into a recording, for each file that it has samples in. */
#pragma once

#include "common/base/cursor.h"
#include "common/base/string_pool.h"
#include "common/module/identity.h"

enum simpleperf_kind {
    SIMPLEPERF_KERNEL,
    SIMPLEPERF_KMOD,
    SIMPLEPERF_ELF,
    SIMPLEPERF_DEX,
};

struct simpleperf_file {
    uint64_t kind;
    uint64_t address, offset; /* of its code; the offset is UINT64_MAX in old recordings */
    struct buffer names;      /* as a perf map */
};

/* A zeroed one is empty. */
struct simpleperf_files {
    struct string_pool paths;
    VECTOR(struct simpleperf_file) files; /* the file of path n is items[n - 1] */
    size_t left_out;                      /* files of a kind whose names cannot be placed */
};

void simpleperf_files_free(struct simpleperf_files *files);
/* Reads the feature "file" or, with `is_protobuf`, "file2". Bad input fails the cursor. */
void simpleperf_read(struct simpleperf_files *files, struct cursor *in, bool is_protobuf);
/* NULL when there are no names for the module. */
const struct simpleperf_file *simpleperf_find(const struct simpleperf_files *files,
                                              const struct module_info *module);
