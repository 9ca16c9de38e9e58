/*
 * Names and lines for generated code, from a perf map, a jitdump, or an ELF file with run-time
 * addresses. The format is told from the contents. A request is borrowed for the length of the
 * call.
 */
#pragma once

#include "formats/syms/builder.h"
#include "gensyms/jit/history.h"

/* The largest file that callers should read for a request. */
#define JIT_FILE_MAX ((size_t)1 << 31)

enum jit_format {
    JIT_PERF_MAP,
    JIT_JITDUMP,
    JIT_ELF,
};

/* What reading adds to, besides the builder. */
struct jit_findings {
    struct jit_claims claims;
    uint64_t cut_at; /* a file lacks what its writer had buffered by then; or 0 */
    bool has_gaps;   /* an address changed its name at a moment that is not known exactly */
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

    /* The rest is for a file that came in a trace. Zeros take the file on trust. */
    const jit_step_vector *steps;
    const struct jit_facts *process;
    size_t writer;                    /* the index of the file's own among the process's images */
    uint64_t until;                   /* no name holds from then on */
    const struct jit_claims *earlier; /* of the images that the writer was forked from */
    const struct jit_claims *later;   /* of those forked from it, on the way to the process */
    struct jit_findings *findings;
};

enum jit_format jit_format_of(struct bytes contents);
/* The pid that a jitdump says wrote it, in the writer's own namespace; otherwise 0. */
uint32_t jit_writer_pid(struct bytes contents);

/* Whether it ends inside a record or a line. */
bool jit_may_be_cut(struct bytes contents);

/*
 * Fills an empty builder with one file's functions, lines, code and coverage, and sets
 * header.module's machine where the file says it and the header does not. The caller sets the rest
 * of the header, and may then call debug_info_add_sources().
 *
 * Lines and records that cannot be read become warnings in the builder. An error, which names the
 * file, means that nothing in it could be used. An empty file is no error.
 */
struct error *jit_read(const struct jit_request *request, struct syms_builder *builder) MUST_CHECK;
