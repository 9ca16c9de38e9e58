/* Pairs the modules and functions of two profiles by name, so that rebuilds compare. */
#pragma once

#include "postproc/profile/profile.h"

enum side {
    SIDE_NEW,
    SIDE_BASE,
    SIDES
};

/* An index into each side's table, or PROFILE_NONE where that side has no such entry. */
struct match {
    uint32_t index[SIDES];
};

struct matches {
    VECTOR(struct match) pairs;
    uint32_t *pair_of[SIDES]; /* for each entry of the side's table */
};

/* Several entries may share a pair: all of a module's unnamed code does. */
struct matching {
    struct matches modules, functions;
    /* For each pair of functions, the name to show if it holds several of one side; or NULL. */
    string_vector joint_names;
    struct string_pool names;
};

void matching_build(const struct profile *const profiles[SIDES], struct matching *matching);
void matching_free(struct matching *matching);

/* The side to take a pair's name from. */
static inline enum side match_side(const struct match *match)
{
    return match->index[SIDE_NEW] != PROFILE_NONE ? SIDE_NEW : SIDE_BASE;
}
