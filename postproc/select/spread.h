/* How a row's samples of the sort event differ from rank to rank, or from thread to thread. */
#pragma once

#include "postproc/select/aggregate.h"

/* A rank or thread without samples in the row counts 0. */
struct spread {
    struct tally min, max, sum;
    uint32_t heaviest; /* an index into ranks or threads, the lowest of equals; or PROFILE_NONE */
};

/* Each array has one for each row below aggregate_row_limit(). */
struct spreads {
    struct spread *self, *total;
    size_t count; /* of numbered ranks, or of threads with samples */
};

struct spreads spreads_of(const struct aggregate *aggregate, bool by_thread);
void spreads_free(struct spreads *spreads);
#define AUTO_SPREADS CLEANUP(spreads_free)
