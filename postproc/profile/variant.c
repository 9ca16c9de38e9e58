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

static void move_groups(struct profile *variant, group_vector *all, uint64_t event_mask,
                        const uint32_t *moved)
{
    AUTO_BUFFER struct buffer packed = {0};
    size_t groups = 0;
    vector_each (group, all) {
        if (event_mask >> group->owner.event & 1) {
            struct profile_group unscaled = *group;
            unscaled.scale = 1;
            packed.size = 0;
            group->total = (struct tally){0};
            for (struct tallies each = tallies_of(&unscaled, NULL); tallies_next(&each);) {
                if (moved[each.stack] == PROFILE_NONE)
                    continue;
                tallies_pack(&packed, moved[each.stack], each.tally, group->period);
                each.tally.weight = tallies_scale(each.tally.weight, group->scale);
                tally_add(&group->total, each.tally);
            }
            group->packed =
                (struct bytes){arena_copy(&variant->arena, packed.data, packed.size), packed.size};
        }
        if (group->total.samples)
            all->items[groups++] = *group;
    }
    all->count = groups;
}

void variant_move_samples(struct profile *variant, uint64_t event_mask, const uint32_t *moved)
{
    size_t samples = 0;
    move_groups(variant, &variant->groups, event_mask, moved);
    move_groups(variant, &variant->marks, event_mask, moved);
    vector_each (sample, &variant->samples) {
        if (event_mask >> sample->owner.event & 1)
            sample->stack = moved[sample->stack];
        if (sample->stack != PROFILE_NONE)
            variant->samples.items[samples++] = *sample;
    }
    variant->samples.count = samples;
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
    COPY_VECTOR(profile->marks, original->marks);
    COPY_VECTOR(profile->samples, original->samples);
    if (moves) {
        AUTO_FREE uint32_t *moved = move_stacks(profile, moves->addresses);
        variant_move_samples(profile, moves->event_mask, moved);
    }
    resolve_locations(profile);
    return profile;
}
