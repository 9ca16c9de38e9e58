/* How a profile finds what it already holds. Only postproc/profile/ adds to a profile. */
#pragma once

#include "postproc/profile/profile.h"
#include "postproc/profile/slots.h"

struct profile_indexes {
    struct map modules;
    struct slots locations;
    struct stack_index stacks;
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

/* Equal for equal locations; without an epoch, only for those. */
static inline struct slot location_key(const struct profile_location *location)
{
    return (struct slot){location->offset,
                         location->module << 2 | (location->epoch != 0) << 1 | location->is_return};
}
