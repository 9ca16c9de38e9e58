/* OpenMP's parallel regions, and what their threads lose by waiting for each other. */
#pragma once

#include "postproc/select/parallel.h"
#include "postproc/select/selection.h"

/* Weights are summed over processes. */
struct region {
    uint32_t function;
    struct tally work;
    uint64_t even;    /* the work, had every thread of the team done as much as the busiest */
    uint64_t waiting; /* the difference, or what was spent spinning inside it if that is more */
    size_t threads;   /* of its largest team */
};

struct regions {
    VECTOR(struct region) all; /* those that lose most come first */
    uint32_t event;            /* the sort event, or for `wall` the clock */
    uint64_t spinning;
    uint64_t for_work; /* the part of that which serial code explains; known only with stacks */
    uint64_t locks, overhead;
};

struct regions regions_find(const struct selection *selection);
static inline void regions_free(struct regions *regions)
{
    vector_free(&regions->all);
}
#define AUTO_REGIONS CLEANUP(regions_free)

/* The percentage by which the busiest thread exceeds the mean. */
static inline double region_imbalance(const struct region *region)
{
    return region->work.weight ? 100.0 * (double)region->even / (double)region->work.weight - 100
                               : 0;
}

/* By enough to matter, and by more than sampling could make it seem. */
bool region_is_uneven(const struct region *region);
