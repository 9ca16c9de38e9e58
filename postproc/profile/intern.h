/* How a profile that is being made finds what it already holds. */
#pragma once

#include "postproc/profile/profile.h"

/* Set `profile`, which must hold no more than profile_new() gave it, and zero the rest. */
struct interner {
    struct profile *profile;
    struct map modules, label_sets;
    struct hash_table locations;
    /*
     * Deep stacks are mostly chains in which each frame directly follows its parent, and flat ones
     * are found by their location. Only the other stacks are in `branches`.
     */
    u32_vector outermost;
    struct hash_table branches;
};

void interner_free(struct interner *interner);

/* Each copies what it keeps. A location is told by its module, offset, is_return and epoch. */
uint32_t intern_module(struct interner *interner, const struct module_info *info, uint32_t run);
uint32_t intern_location(struct interner *interner, const struct profile_location *location);
uint32_t intern_labels(struct interner *interner, struct trc_labels labels);

static inline uint32_t intern_hash_of_location(const struct profile_location *location)
{
    return hash_pair(location->offset ^ location->epoch,
                     map_pair(location->module, location->is_return));
}

/* It does not need the parent's index, so many can be looked up at once. A root's is its index. */
static inline uint32_t intern_hash_of_stack(uint32_t parent_hash, uint32_t location)
{
    return hash_word(map_pair(parent_hash, location + 1));
}

static inline bool intern_same_stack(struct profile_stack a, struct profile_stack b)
{
    return map_pair(a.location, a.parent) == map_pair(b.location, b.parent);
}

static inline uint32_t intern_stack(struct interner *interner, struct profile_stack stack,
                                    uint32_t hash)
{
    stack_vector *stacks = &interner->profile->stacks;
    uint32_t next = (uint32_t)stacks->count;
    if (stack.parent == PROFILE_STACK_ROOT) {
        if (stack.location >= interner->outermost.count)
            vector_resize(&interner->outermost, (size_t)stack.location + 256);
        if (interner->outermost.items[stack.location])
            return interner->outermost.items[stack.location];
        interner->outermost.items[stack.location] = next;
    } else if (stack.parent + 1 != next) {
        if (intern_same_stack(stacks->items[stack.parent + 1], stack))
            return stack.parent + 1;
        struct hash_search search = hash_search(hash);
        while (hash_table_next(&interner->branches, &search))
            if (intern_same_stack(stacks->items[search.index], stack))
                return search.index;
        hash_table_add(&interner->branches, &search, next);
    }
    vector_push(stacks, stack);
    return next;
}
