/* What one pass through each loop of a listing computes, and which loops are one in the source. */
#pragma once

#include "postproc/annotate/loop_source.h"

enum loop_version {
    VERSION_ONLY, /* its source loop has no vector body beside it */
    VERSION_VECTOR,
    VERSION_REMAINDER, /* it takes the elements that a wider one has left */
    VERSION_SCALAR,    /* it runs in place of the vector body */
};

/* Of its own instructions, without those of its inner loops. */
struct loop_work {
    bool is_known, is_sized; /* the second is for `loaded` and `stored` */
    bool has_inner_loop;
    unsigned instructions, vector_bits;
    unsigned arithmetic, vector_arithmetic;
    unsigned flops, loaded, stored, divisions, gathers, calls;
    bool pauses;
    bool polls;     /* it looks at the same memory again and again, and does nothing else */
    uint32_t group; /* the first loop of the listing that came from the same source loop */
    enum loop_version version;
};

/* One for each instruction. The caller frees them. */
struct work *listing_works(const struct listing *listing) NEVER_NULL;
/* One for each loop, likewise. */
struct loop_work *loop_works_find(const struct listing *listing, const struct loop_source *sources,
                                  const struct work *works) NEVER_NULL;

/* "vector", "remainder" or "scalar"; NULL for VERSION_ONLY. */
const char *loop_version_name(enum loop_version version);
/* "256-bit", "scalar" or "remainder"; NULL when there is nothing to say. */
const char *loop_work_label(const struct loop_work *work, struct arena *arena);
