/*
 * The loop nest of a flow graph. A loop is a strongly connected set of nodes, and its inner loops
 * are the sets that remain so without its headers: the nodes where it is entered. An irreducible
 * loop has several. Jump threading makes those of ordinary source loops, and taking only one as the
 * header would then show levels of nesting that the program does not have.
 */
#pragma once

#include "postproc/code/graph.h"

#define LOOP_NONE UINT32_MAX
/* Loops nested more deeply count as part of the one at this depth. */
#define LOOP_DEPTH_MAX 64

struct loop {
    uint32_t parent; /* a lower index, or LOOP_NONE */
    uint32_t depth;  /* 1 for the outermost */
    uint32_t header; /* the instruction where an iteration starts */
    bool irreducible;
};

struct loop_nest {
    VECTOR(struct loop) loops; /* each is followed by its inner loops; siblings go by address */
    u32_vector innermost;      /* for each node of the graph: its loop, or LOOP_NONE */
    VECTOR(bool) is_header;    /* for each node */
};

/* The nest must be zeroed. */
void loop_nest_build(const struct flow_graph *graph, struct loop_nest *nest);
void loop_nest_free(struct loop_nest *nest);
#define AUTO_LOOP_NEST CLEANUP(loop_nest_free)

/* Whether `inner` is `outer` or lies inside it. */
bool loop_nest_within(const struct loop_nest *nest, uint32_t inner, uint32_t outer);
/* Whether the block, which is in a loop, starts an iteration of it, ends one, or leaves it. */
bool loop_nest_steers(const struct loop_nest *nest, const struct flow_graph *graph, uint32_t block);
