/*
 * Call chains whose user half the kernel wrote later, in a record of its own, as for
 * `perf record --call-graph fp,defer`. A zeroed set is empty.
 */
#pragma once

#include "collect/track/record.h"
#include "common/base/map.h"
#include "common/base/vector.h"

struct deferred_chain {
    uint64_t cookie;
    u64_vector addresses;
    size_t users; /* samples that have yet to be joined with it */
    bool has_come;
};

struct deferred_chains {
    VECTOR(struct deferred_chain) all;
    struct map by_cookie;
    size_t awaited;   /* chains that have users and have not come */
    uint64_t missing; /* samples that went without */
    u64_vector joined;
};

void deferred_free(struct deferred_chains *chains);
/* These two take records in the order of the file. `in` starts after the record's header. */
void deferred_expect(struct deferred_chains *chains, const struct record_sample *sample);
void deferred_add(struct deferred_chains *chains, struct cursor *in);
/* Gives the sample its whole chain, until the next call; or only its kernel half. */
void deferred_join(struct deferred_chains *chains, struct record_sample *sample);
