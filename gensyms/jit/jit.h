/*
 * Names and lines for generated code, from a perf map, a jitdump, or an ELF file with run-time
 * addresses. The format is told from the contents. A request is borrowed for the length of the
 * call.
 */
#pragma once

#include "formats/syms/builder.h"

/* The largest file that callers should read for a request. */
#define JIT_FILE_MAX ((size_t)1 << 31)

enum jit_format {
    JIT_PERF_MAP,
    JIT_JITDUMP,
    JIT_ELF,
};

struct jit_request {
    const char *path; /* for messages */
    struct bytes contents;
    /* Whether the trace's times are CLOCK_MONOTONIC, and when it ran (microseconds; 0 if unknown).
     */
    bool monotonic;
    uint64_t start_time, end_time;
    /* Every name is kept. Lines and code are kept for all, or for the functions at `addresses`. */
    bool full;
    const uint64_t *addresses; /* in any order */
    size_t address_count;
    bool no_code;
};

enum jit_format jit_format_of(struct bytes contents);
/* The pid that a jitdump says wrote it, in the writer's own namespace; otherwise 0. */
uint32_t jit_writer_pid(struct bytes contents);

/*
 * Fills an empty builder with one file's functions, lines, code and coverage, and sets
 * header.module's machine where the file says it and the header does not. The caller sets the rest
 * of the header, and may then call debug_info_add_sources().
 *
 * Lines and records that cannot be read become warnings in the builder. An error, which names the
 * file, means that nothing in it could be used. An empty file is no error.
 */
struct error *jit_read(const struct jit_request *request, struct syms_builder *builder) MUST_CHECK;
