/* The one walk over a unit's entries, which finds its functions and what was inlined into them. */
#pragma once

#include "gensyms/dwarf/span.h"
#include "gensyms/dwarf/unit.h"

#define DEBUG_NO_PARENT UINT32_MAX

/* A function with code, or one inlined copy of a function. */
struct debug_node {
    struct debug_ref entry; /* where its name is to be found */
    uint32_t parent;        /* an earlier node, or DEBUG_NO_PARENT for a function */
    uint32_t call_file, call_line, call_discriminator;
};

/* An entry that has functions inside it, and so is a part of their names. */
struct debug_container {
    size_t offset, end;
    uint32_t parent;
};

struct debug_outline {
    const struct debug_container *containers; /* by offset */
    size_t count;
};

/* Where the compiler put the out-of-line copy of a function. */
struct debug_copy {
    struct debug_ref entry;
    uint64_t address;
};

/* A direct call, by its return address. */
struct debug_call {
    struct debug_ref callee;
    uint64_t address;
};

/* A zeroed tree is empty. */
struct debug_tree {
    VECTOR(struct debug_node) nodes;
    span_vector spans; /* a rank is an index into `nodes`, so the innermost ranks highest */
    VECTOR(struct debug_copy) copies;
    VECTOR(struct debug_container) containers;
    VECTOR(struct debug_call) calls;
    bool keeps_calls; /* set it beforehand */
    bool too_deep;    /* inlines past SYMS_INLINE_DEPTH_MAX count as their callers */
};

/*
 * Keeps the functions that touch the flat set `wanted`. After an error the tree holds the functions
 * that ended before the damage.
 */
struct error *debug_tree_read(struct debug_unit *unit, const span_vector *wanted,
                              struct debug_tree *tree) MUST_CHECK;
void debug_tree_free(struct debug_tree *tree);

/* The outline of a unit that another refers to, read once. */
const struct debug_outline *debug_shared_outline(struct debug_unit *unit) NEVER_NULL;
/* The offset of the innermost container around the entry at `offset`, or 0. */
size_t debug_outline_parent(const struct debug_outline *outline, size_t offset);
