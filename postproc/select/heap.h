/* What --heap recorded beside its samples. */
#pragma once

#include "formats/trc/heap.h"
#include "postproc/select/selection.h"

/* The most bytes in each step of one run. */
struct heap_history {
    const struct profile_run *run; /* NULL when none has a history */
    double step;                   /* seconds */
    size_t count, highest;         /* the step of the heap's peak */
    uint64_t heap[HEAP_HISTORY_STEPS], resident[HEAP_HISTORY_STEPS];
    uint64_t most_resident;
};

/* TRC_HEAP_PEAK or one of its kin; PROFILE_NONE without --heap. */
uint32_t heap_event(const struct profile *profile, const char *name);
/* Of the selected run whose heap was largest. */
struct heap_history heap_history_of(const struct selection *selection);
