/*
 * The hash tables on the path of every sample. They are `struct map` cut down to what that path
 * needs, and inlined: reading a large job is mostly these lookups. Zeroed ones are empty.
 */
#pragma once

#include "postproc/profile/profile.h"

struct slot {
    uint64_t a;
    uint32_t b;
    uint32_t value; /* one more than the value, or 0 when the slot is free; ignored in a key */
};

struct slots {
    struct slot *slots;
    size_t count, capacity;
};

void slots_free(struct slots *slots);
void slots_grow(struct slots *slots);

static inline size_t slots_home(const struct slots *slots, struct slot key)
{
    uint64_t hash = (key.a + key.b * UINT64_C(0xc2b2ae3d27d4eb4f)) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)((hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32) &
           (slots->capacity - 1);
}

static inline void slots_prefetch(const struct slots *slots, struct slot key)
{
    if (slots->capacity)
        __builtin_prefetch(&slots->slots[slots_home(slots, key)]);
}

/* The key's value. A new key gets `next`, which the caller recognises. */
static inline uint32_t slots_intern(struct slots *slots, struct slot key, uint32_t next)
{
    if (2 * slots->count >= slots->capacity)
        slots_grow(slots);
    size_t at = slots_home(slots, key);
    for (; slots->slots[at].value; at = (at + 1) & (slots->capacity - 1))
        if (slots->slots[at].a == key.a && slots->slots[at].b == key.b)
            return slots->slots[at].value - 1;
    slots->slots[at] = (struct slot){key.a, key.b, next + 1};
    slots->count++;
    return next;
}

/*
 * Finds stacks by parent and location. Deep stacks are mostly chains in which each frame directly
 * follows its parent, and flat ones are found by their location, so neither needs hashing.
 */
struct stack_index {
    u32_vector outermost; /* by location; 0 for none */
    struct slots branches;
};

void stack_index_free(struct stack_index *index);
/* Gives an empty vector its two roots. */
void intern_stack_roots(stack_vector *stacks);

/* The index of (parent, location) in `stacks`, to which it is added when it is new. */
static inline uint32_t intern_stack(struct stack_index *index, stack_vector *stacks,
                                    uint32_t parent, uint32_t location)
{
    uint32_t next = (uint32_t)stacks->count, found = parent + 1;
    if (parent == PROFILE_STACK_ROOT) {
        if (location >= index->outermost.count)
            vector_resize(&index->outermost, (size_t)location + 256);
        if (!index->outermost.items[location])
            index->outermost.items[location] = next;
        found = index->outermost.items[location];
    } else if (found != next && (stacks->items[found].parent != parent ||
                                 stacks->items[found].location != location)) {
        found = slots_intern(&index->branches, (struct slot){parent, location}, next);
    }
    if (found == next)
        vector_push(stacks, (struct profile_stack){parent, location});
    return found;
}
