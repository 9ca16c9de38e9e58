/*
 * A routine's flow graph. Its nodes are the basic blocks in order of address, and then one node for
 * each jump table: all jumps through a table meet there, which keeps an interpreter's graph small
 * and gives its dispatch loop a single header.
 */
#pragma once

#include "postproc/code/routine.h"

/* The neighbours of node n are nodes.items[first.items[n]] up to those of node n + 1. */
struct adjacency {
    u32_vector first, nodes;
};

struct flow_graph {
    size_t node_count, block_count;
    uint32_t entry;
    u32_vector block_starts; /* each block's first instruction, and then the count of those */
    u32_vector block_of;     /* for each instruction */
    struct adjacency successors, predecessors;
    VECTOR(bool) reached;   /* for each node: some path from the entry leads to it */
    VECTOR(bool) is_target; /* for each instruction: a jump leads to it */
    u32_vector unresolved;  /* indirect jumps whose targets are unknown */
};

/* The routine must have instructions, and the graph must be zeroed. */
void flow_graph_build(const struct routine *routine, struct flow_graph *graph);
void flow_graph_free(struct flow_graph *graph);
#define AUTO_FLOW_GRAPH CLEANUP(flow_graph_free)

/* The instruction that must have run just before this one, or ROUTINE_NONE if that is ambiguous. */
uint32_t flow_graph_origin(const struct flow_graph *graph, const struct routine *routine,
                           uint32_t index);
