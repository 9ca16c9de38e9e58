/* The edges of the call graph, between functions, as the rows of an aggregate. */
#pragma once

#include "postproc/select/aggregate.h"

/* The callers of outermost frames, so that every sample is the self of exactly one edge. */
#define EDGE_FROM_ENTRY PROFILE_NONE
#define EDGE_FROM_CUT (PROFILE_NONE - 1)

struct edge {
    uint32_t caller, callee; /* functions; a caller from EDGE_FROM_CUT up is none */
};

static inline bool edge_has_caller(struct edge edge)
{
    return edge.caller < EDGE_FROM_CUT;
}

/* A zeroed one is empty. */
struct edges {
    struct map index;
    VECTOR(struct edge) list;
    const uint32_t *renumber; /* if set, what each function is called in the list */
};

void edges_free(struct edges *edges);
#define AUTO_EDGES CLEANUP(edges_free)

/* Fills `edges`, and returns an aggregate whose rows index its list. Nothing is counted yet. */
struct aggregate *edges_aggregate(const struct selection *selection, struct edges *edges);
