#include "postproc/profile/profile.h"

#include "postproc/profile/focus.h"
#include "postproc/profile/intern.h"
#include "postproc/profile/resolve.h"
#include "postproc/profile/tallies.h"

static void free_indexes(struct profile_indexes *indexes)
{
    map_free(&indexes->modules);
    slots_free(&indexes->locations);
    stack_index_free(&indexes->stacks);
    map_free(&indexes->page_blocks);
    vector_each (list, &indexes->page_lists)
        vector_free(list);
    vector_free(&indexes->page_lists);
    vector_each (arena, &indexes->inherited)
        arena_free(arena);
    vector_free(&indexes->inherited);
    free(indexes);
}

void profile_free(struct profile *profile)
{
    vector_each (run, &profile->runs) {
        vector_free(&run->notes);
        vector_free(&run->losses);
    }
    vector_each (module, &profile->modules)
        syms_stack_free(&module->syms);
    vector_free(&profile->events);
    vector_free(&profile->runs);
    vector_free(&profile->ranks);
    vector_free(&profile->processes);
    vector_free(&profile->threads);
    vector_free(&profile->modules);
    vector_free(&profile->functions);
    vector_free(&profile->symbols);
    vector_free(&profile->frames);
    vector_free(&profile->locations);
    vector_free(&profile->stacks);
    vector_free(&profile->groups);
    vector_free(&profile->samples);
    vector_free(&profile->pages);
    vector_free(&profile->files);
    free(profile->stack_chosen);
    if (profile->syms)
        syms_set_free(profile->syms);
    string_pool_free(&profile->warnings);
    string_pool_free(&profile->strings);
    arena_free(&profile->arena);
    free_indexes(profile->indexes);
    free(profile);
}

void profile_warn(struct profile *profile, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    string_pool_add(&profile->warnings, text);
}

void profile_collect_warnings(struct profile *profile)
{
    const string_vector *warnings = syms_set_warnings(profile->syms);
    vector_each (warning, warnings)
        string_pool_add(&profile->warnings, *warning);
}

double profile_elapsed(const struct profile *profile)
{
    uint64_t longest = 0;
    vector_each (run, &profile->runs)
        longest = MAX_OF(longest, run->end_time - run->facts.start_time);
    return (double)longest / 1e6;
}

struct tally *tallies_by_stack(const struct profile *profile)
{
    size_t events = profile->events.count;
    struct tally *sums = must_calloc(profile->stacks.count * events, sizeof *sums);
    vector_each (group, &profile->groups)
        for (struct tallies each = tallies_of(profile, group); tallies_next(&each);)
            tally_add(&sums[each.stack * events + group->event], each.tally);
    return sums;
}

/* For each stack, the one whose own location is at the new address. */
static const uint32_t *move_stacks(struct profile *profile, const uint64_t *addresses)
{
    size_t count = profile->stacks.count;
    uint32_t *moved = arena_alloc(&profile->arena, count, sizeof *moved);
    for (uint32_t i = PROFILE_STACK_FIRST; i < count; i++) {
        struct profile_stack stack = profile->stacks.items[i];
        struct profile_location location = profile->locations.items[stack.location];
        location.offset += addresses[stack.location] - location.address;
        moved[i] = intern_stack(&profile->indexes->stacks, &profile->stacks, stack.parent,
                                intern_location(profile, &location));
    }
    return moved;
}

void profile_move_samples(struct profile *profile, const struct options *options,
                          uint64_t event_mask, const uint64_t *addresses)
{
    const uint32_t *moved = move_stacks(profile, addresses);
    AUTO_BUFFER struct buffer packed = {0};
    free(TAKE(profile->stack_chosen));
    vector_each (group, &profile->groups) {
        if (!(event_mask >> group->event & 1))
            continue;
        struct profile_group unscaled = *group;
        unscaled.scale = 1;
        packed.size = 0;
        for (struct tallies each = tallies_of(profile, &unscaled); tallies_next(&each);)
            tallies_pack(&packed, moved[each.stack], each.tally, group->period);
        group->packed.data = arena_copy(&profile->arena, packed.data, packed.size);
        group->packed.size = packed.size;
        group->renumber = NULL;
    }
    vector_each (sample, &profile->samples)
        if (event_mask >> sample->event & 1)
            sample->stack = moved[sample->stack];
    resolve_locations(profile, options);
    focus_apply(profile, &options->filters);
}
