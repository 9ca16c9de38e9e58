/*
 * Saves the sampled pages of one process's generated code. A page gets a new version only when the
 * bytes around a sampled address have changed, so data that shares the page costs nothing. A zeroed
 * set is empty.
 */
#pragma once

#include "collect/track/process_memory.h"
#include "common/base/map.h"
#include "common/base/vector.h"
#include "formats/trc/trc.h"

/* Every real page size is a multiple of it. */
#define CODE_PAGE_SIZE 4096
#define CODE_PAGE_BLOCKS 16

struct trace_output;

struct code_page {
    uint32_t hashes[CODE_PAGE_BLOCKS]; /* of the version in the trace */
    uint32_t round;                    /* in which it was last read */
    uint16_t stale;                    /* the blocks that differed then */
    bool saved;
};

struct code_pages {
    struct map index;
    VECTOR(struct code_page) pages;
};

/* A sample in generated code. The samples of one round were all taken before the round began. */
struct code_visit {
    const struct identity *module;
    uint32_t pid, round;
    uint64_t time; /* microseconds */
    uint64_t address, mapping_end;
    bool timed; /* `time` is on CLOCK_MONOTONIC */
};

void code_pages_free(struct code_pages *pages);
struct error *code_pages_visit(struct code_pages *pages, const struct code_visit *visit,
                               struct process_memory *memory, struct trace_output *output)
    MUST_CHECK;
