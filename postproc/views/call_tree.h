/* The profile's stacks as a tree of functions, with inlined frames as nodes of their own. */
#pragma once

#include "postproc/profile/profile.h"

struct call_tree {
    /*
     * As in the profile's stacks, but `location` holds a function: a parent comes before its
     * children, and the first two entries are the roots of whole and of cut stacks.
     */
    stack_vector nodes;
    VECTOR(struct tally) self; /* at [node * event count + event] */
};

/* With `from_chosen`, each stack starts at its outermost chosen function. */
struct call_tree call_tree_of(const struct profile *profile, bool from_chosen);
void call_tree_free(struct call_tree *tree);
#define AUTO_CALL_TREE CLEANUP(call_tree_free)
