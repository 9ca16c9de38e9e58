/*
 * What a trace tells about a perf map or jitdump besides its bytes: when each part was written,
 * and which process images it speaks for. Times are microseconds on the trace's clock.
 */
#pragma once

#include "formats/trc/trc.h"
#include "gensyms/dwarf/span.h"

/* The bytes from the previous step's end to this one's. */
struct jit_step {
    uint64_t end;
    struct trc_growth when;
};

typedef VECTOR(struct jit_step) jit_step_vector;

/* Notes that the file grew to `end`. A piece without times leaves the file without steps. */
void jit_steps_add(jit_step_vector *steps, uint64_t end, struct trc_growth when);
/* The step that completed the bytes before `end`, or NULL when there are no steps. */
const struct jit_step *jit_steps_find(const jit_step_vector *steps, uint64_t end);

struct jit_image {
    uint64_t serial;
    uint32_t pid;         /* in its own namespace */
    uint64_t from, until; /* it ends with an exec, or for an ancestor with the fork; 0 if unknown */
    int64_t clock_offset; /* by which its CLOCK_MONOTONIC is ahead */
};

/* What the collector said of a process's generated code. Times are on the trace's clock. */
struct jit_facts {
    VECTOR(struct jit_image) images; /* the process, then those that it was forked from */
    uint64_t until;                  /* its files were saved only so far; or 0 */
    bool buffered;                   /* the cause of that is the writer's, and no limit */
    bool shares_map;                 /* another image had its pid, and so its perf map's name */
    bool continues_map;              /* and the start of that file is not in the trace */
    uint64_t last_sample;
    uint32_t parent_pid;
};

/* Passes over keys that it does not know. */
void jit_facts_take(struct jit_facts *facts, const struct trc_fact *fact);

/* Addresses that were given a name, each with the earliest moment at which that can have been. */
struct jit_claims {
    span_vector spans; /* a rank is an index into `times` */
    u64_vector times;
};

void jit_claims_free(struct jit_claims *claims);
void jit_claims_add(struct jit_claims *claims, uint64_t start, uint64_t end, uint64_t time);
/* Call it between adding and asking. */
void jit_claims_settle(struct jit_claims *claims);
/* When any of the addresses was first claimed, or UINT64_MAX. */
uint64_t jit_claims_first(const struct jit_claims *claims, uint64_t start, uint64_t end);
