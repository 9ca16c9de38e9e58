/* Adds new layers to an old snapshot, keeping of both only what tells something. */
#pragma once

#include "formats/syms/reader.h"
#include "gensyms/plan/plan.h"

struct merge {
    struct syms_set *set; /* the old layers, then the new ones */
    size_t old_count;
    const struct plan *plan;
    bool no_code;
    struct map *named_before;    /* gets the address of each module that an old layer names */
    struct string_pool *dropped; /* gets the paths of old modules that are not in the plan */
};

/* Appends a whole snapshot. An old layer that cannot be copied is reported and left out. */
void merge_layers(const struct merge *merge, struct buffer *out);
