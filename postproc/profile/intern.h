/* How a profile finds what it already holds. Only postproc/profile/ adds to a profile. */
#pragma once

#include "postproc/profile/profile.h"

/* A hash index of four bytes a slot into an array that holds the keys. A zeroed one is empty. */
struct slot_index {
    uint32_t *slots; /* one more than the entry's index, or 0 */
    size_t capacity;
};

void slot_index_free(struct slot_index *index);

/* The index of (parent, location) in `stacks`, to which it is added when it is new. */
uint32_t intern_stack(struct slot_index *index, stack_vector *stacks, uint32_t parent,
                      uint32_t location);
/* Gives an empty vector its two roots. */
void intern_stack_roots(stack_vector *stacks);

struct profile_indexes {
    struct map modules;
    struct slot_index locations, stacks;
    struct map page_blocks;         /* (identity hash, block) to an index of page_lists */
    VECTOR(u32_vector) page_lists;  /* indexes of pages, oldest first */
    VECTOR(struct arena) inherited; /* from the profiles that were joined to this one */
};

/* Holds only module 0 and the two roots. */
struct profile *profile_new(void);

/* Each copies what it keeps. A location is told by its module, offset, is_return and epoch. */
uint32_t intern_module(struct profile *profile, const struct module_info *info, uint32_t run);
uint32_t intern_location(struct profile *profile, const struct profile_location *location);

/* Moves everything in `later` to the end of `profile`, as if it had been read there, and frees it.
 */
void profile_join(struct profile *profile, struct profile *later);
/* Gives up listing samples, for good, once there are more than a `limit` that is not 0. */
void profile_limit_samples(struct profile *profile, size_t limit);
