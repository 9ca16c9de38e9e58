/*
 * The stacks that some samples reach, in preorder: each node comes before its descendants, and they
 * before its next sibling. Siblings are in the order of their stacks. A zeroed tree is empty.
 *
 *     for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
 */
#pragma once

#include "postproc/profile/profile.h"

/* Node 0 is PROFILE_STACK_ROOT. PROFILE_STACK_CUT is its child, if any stack was cut. */
struct call_node {
    uint32_t stack;
    uint32_t location; /* PROFILE_NONE for those two */
    uint32_t end;      /* the first node after its descendants */
};

struct call_tree {
    VECTOR(struct call_node) nodes;
    size_t events;
    VECTOR(struct tally) before; /* at [node * events + event]: all that earlier nodes have */
};

void call_tree_free(struct call_tree *tree);

static inline struct tally call_tree_between(const struct call_tree *tree, size_t first, size_t end,
                                             size_t event)
{
    struct tally low = tree->before.items[first * tree->events + event];
    struct tally high = tree->before.items[end * tree->events + event];
    return (struct tally){high.samples - low.samples, high.weight - low.weight};
}

static inline struct tally call_tree_self(const struct call_tree *tree, size_t node, size_t event)
{
    return call_tree_between(tree, node, node + 1, event);
}

static inline struct tally call_tree_total(const struct call_tree *tree, size_t node, size_t event)
{
    return call_tree_between(tree, node, tree->nodes.items[node].end, event);
}

/* Samples by stack, on their way to a tree. One can make many trees, each in time of its size. */
struct stack_sums {
    const struct profile *profile;
    struct tally *own; /* at [stack * event count + event] */
    uint32_t *sizes;
    u32_vector listed; /* the stacks that are reached, while they are few */
    bool many;
};

struct stack_sums stack_sums_for(const struct profile *profile);
void stack_sums_free(struct stack_sums *sums);
void stack_sums_add(struct stack_sums *sums, const struct profile_group *group);
/* Replaces the tree, and empties the sums. `chosen` marks the stacks to keep, or is NULL. */
void stack_sums_to_tree(struct stack_sums *sums, const bool *chosen, struct call_tree *tree);
