#include "postproc/profile/variant.h"

#include "postproc/profile/resolve.h"
#include "postproc/profile/tallies.h"

/* For each stack, the one whose own location is at the new address. The caller frees it. */
static uint32_t *move_stacks(struct profile *profile, const uint64_t *addresses)
{
    const struct profile *original = profile->original;
    CLEANUP(interner_free) struct interner interner = {profile};
    profile->locations.count = 0;
    profile->stacks.count = PROFILE_STACK_FIRST;
    vector_each (location, &original->locations)
        intern_location(&interner, location);
    AUTO_FREE uint32_t *hashes = must_calloc(original->stacks.count, sizeof *hashes);
    hashes[PROFILE_STACK_CUT] = PROFILE_STACK_CUT;
    for (size_t i = PROFILE_STACK_FIRST; i < original->stacks.count; i++) {
        struct profile_stack stack = original->stacks.items[i];
        hashes[i] = intern_hash_of_stack(hashes[stack.parent], stack.location);
        intern_stack(&interner, stack, hashes[i]);
    }
    uint32_t *moved = must_calloc(original->stacks.count, sizeof *moved);
    for (size_t i = PROFILE_STACK_FIRST; i < original->stacks.count; i++) {
        struct profile_stack stack = original->stacks.items[i];
        struct profile_location location = original->locations.items[stack.location];
        location.offset += addresses[stack.location] - location.address;
        stack.location = intern_location(&interner, &location);
        moved[i] = intern_stack(&interner, stack,
                                intern_hash_of_stack(hashes[stack.parent], stack.location));
    }
    return moved;
}

static void move_samples(struct profile *profile, const struct sample_moves *moves)
{
    AUTO_FREE uint32_t *moved = move_stacks(profile, moves->addresses);
    AUTO_BUFFER struct buffer packed = {0};
    vector_each (group, &profile->groups) {
        if (!(moves->event_mask >> group->owner.event & 1))
            continue;
        struct profile_group unscaled = *group;
        unscaled.scale = 1;
        packed.size = 0;
        for (struct tallies each = tallies_of(&unscaled, NULL); tallies_next(&each);)
            tallies_pack(&packed, moved[each.stack], each.tally, group->period);
        group->packed.data = arena_copy(&profile->arena, packed.data, packed.size);
        group->packed.size = packed.size;
    }
    vector_each (sample, &profile->samples)
        if (moves->event_mask >> sample->owner.event & 1)
            sample->stack = moved[sample->stack];
}

#define COPY_VECTOR(to, from)                                                                      \
    ((to).items = must_copy((from).items, (from).count * sizeof *(from).items),                    \
     (to).count = (to).capacity = (from).count)

struct profile *profile_variant(const struct profile *original, struct naming naming,
                                const struct sample_moves *moves)
{
    struct profile *profile = must_calloc(1, sizeof *profile);
    memcpy(profile, original, offsetof(struct profile, original));
    profile->original = original;
    profile->naming = naming;
    COPY_VECTOR(profile->locations, original->locations);
    COPY_VECTOR(profile->stacks, original->stacks);
    COPY_VECTOR(profile->groups, original->groups);
    COPY_VECTOR(profile->samples, original->samples);
    if (moves)
        move_samples(profile, moves);
    resolve_locations(profile);
    return profile;
}
