/*
 * Seeded traces and snapshots of a program that never ran. Its functions are called function_N and
 * are spread over its modules in turn, and lower numbers are hotter.
 */
#pragma once

#include "common/base/buffer.h"

/* A count of 0 means 1. */
struct synthetic {
    uint64_t seed, samples;
    uint64_t functions, modules, processes, threads; /* threads of each process */
    uint64_t depth;                                  /* of the deepest stack */
    uint64_t frequency;                              /* in Hz; 0 means 1000 */
    uint64_t rank, ranks;                            /* no rank when `ranks` is 0 */
    uint64_t first, size; /* where those ranks start in a larger job, and its size */
    uint64_t spacing;     /* seconds; if set, the ranks are separate runs this far apart */
    uint64_t extra;       /* further samples, all in function_1 */
    uint64_t generated;   /* functions of generated code, each at two addresses in turn */
    uint64_t labels;      /* label sets, which samples take in turn with no labels as one more */
    uint64_t kind;        /* of the event, as an `enum event_kind`; 0 means CPU time */
};

void synthetic_trace(const struct synthetic *shape, struct buffer *out);
void synthetic_snapshot(const struct synthetic *shape, struct buffer *out);
