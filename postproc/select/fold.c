#include "postproc/select/fold.h"

#include <fnmatch.h>

#include "common/base/text.h"
#include "postproc/profile/intern.h"
#include "postproc/profile/own_code.h"
#include "postproc/select/focus.h"

/* Replaces a profile's stacks. */
struct restacking {
    struct interner interner;
    stack_vector old;
    u32_vector hashes; /* of the new stacks */
    uint32_t *moved;   /* for each old stack, the new one of its samples or PROFILE_NONE */
};

static struct restacking restacking_start(struct profile *profile)
{
    struct restacking restacking = {{profile}, profile->stacks};
    restacking.moved = must_calloc(profile->stacks.count, sizeof *restacking.moved);
    profile->stacks = (stack_vector){0};
    for (uint32_t root = 0; root < PROFILE_STACK_FIRST; root++) {
        vector_push(&profile->stacks, restacking.old.items[root]);
        vector_push(&restacking.hashes, root);
    }
    return restacking;
}

static uint32_t add_stack(struct restacking *restacking, uint32_t parent, uint32_t location)
{
    uint32_t hash = intern_hash_of_stack(restacking->hashes.items[parent], location);
    uint32_t stack =
        intern_stack(&restacking->interner, (struct profile_stack){parent, location}, hash);
    if (stack == restacking->hashes.count)
        vector_push(&restacking->hashes, hash);
    return stack;
}

static void restacking_finish(struct restacking *restacking)
{
    variant_move_samples(restacking->interner.profile, UINT64_MAX, restacking->moved);
    interner_free(&restacking->interner);
    vector_free(&restacking->old);
    vector_free(&restacking->hashes);
    free(restacking->moved);
}

/* For each location, one that ends at its outermost frame of a top function; or PROFILE_NONE. */
static uint32_t *find_tops(struct profile *profile, const bool *is_top)
{
    size_t count = profile->locations.count;
    uint32_t *tops = must_calloc(count, sizeof *tops);
    for (uint32_t i = 0; i < count; i++) {
        struct profile_location top = profile->locations.items[i];
        while (top.frame_count &&
               !is_top[profile_frames(profile, &top)[top.frame_count - 1].function])
            top.frame_count--;
        tops[i] = top.frame_count ? i : PROFILE_NONE;
        if (top.frame_count && top.frame_count < profile->locations.items[i].frame_count) {
            tops[i] = (uint32_t)profile->locations.count;
            vector_push(&profile->locations, top);
        }
    }
    return tops;
}

static void keep_under(struct profile *profile, const string_vector *names,
                       struct warnings *warnings)
{
    AUTO_FREE bool *is_top = focus_find_functions(profile, "--under", names, warnings);
    AUTO_FREE uint32_t *tops = find_tops(profile, is_top);
    struct restacking restacking = restacking_start(profile);
    uint32_t *moved = restacking.moved;
    moved[PROFILE_STACK_ROOT] = moved[PROFILE_STACK_CUT] = PROFILE_NONE;
    for (size_t i = PROFILE_STACK_FIRST; i < restacking.old.count; i++) {
        struct profile_stack stack = restacking.old.items[i];
        if (moved[stack.parent] != PROFILE_NONE)
            moved[i] = add_stack(&restacking, moved[stack.parent], stack.location);
        else if (tops[stack.location] != PROFILE_NONE)
            moved[i] = add_stack(&restacking, PROFILE_STACK_ROOT, tops[stack.location]);
        else
            moved[i] = PROFILE_NONE;
    }
    restacking_finish(&restacking);
}

/* The pattern names functions, modules or source files. */
static void mark_pattern(const struct profile *profile, const char *pattern, bool *folded,
                         struct warnings *warnings)
{
    AUTO_FREE bool *modules = must_calloc(profile->modules.count, sizeof *modules);
    bool found = focus_match_functions(profile, pattern, folded);
    found |= focus_match_modules(profile, pattern, modules);
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        bool by_path = function->path && !fnmatch(pattern, function->path, FNM_LEADING_DIR);
        folded[i] |= by_path || modules[function->module];
        found |= by_path;
    }
    if (!found)
        warnings_add(warnings, "--fold '%s' matches no sampled function, module or source file",
                     pattern);
}

/* Takes the folded frames out of each location. Returns, for each, whether any other is left. */
static bool *fold_frames(struct profile *profile, const bool *folded)
{
    bool *stays = must_calloc(profile->locations.count, sizeof *stays);
    vector_each (location, &profile->locations) {
        uint32_t first = (uint32_t)profile->frames.count;
        for (uint32_t i = 0; i < location->frame_count; i++)
            if (!folded[profile_frames(profile, location)[i].function])
                vector_push(&profile->frames, profile_frames(profile, location)[i]);
        if (profile->frames.count == first)
            continue;
        stays[location - profile->locations.items] = true;
        location->first_frame = first;
        location->frame_count = (uint32_t)profile->frames.count - first;
    }
    return stays;
}

/* For each old stack, the hash of what is kept of it. The caller frees them. */
static uint32_t *foresee_hashes(const stack_vector *old, const bool *stays)
{
    uint32_t *hashes = must_calloc(old->count, sizeof *hashes);
    hashes[PROFILE_STACK_CUT] = PROFILE_STACK_CUT;
    for (size_t i = PROFILE_STACK_FIRST; i < old->count; i++) {
        struct profile_stack stack = old->items[i];
        uint32_t outer = hashes[stack.parent];
        hashes[i] = stays[stack.location] ? intern_hash_of_stack(outer, stack.location) : outer;
    }
    return hashes;
}

static void fold_functions(struct profile *profile, const bool *folded)
{
    AUTO_FREE bool *stays = fold_frames(profile, folded);
    struct restacking restacking = restacking_start(profile);
    AUTO_FREE uint32_t *kept = must_calloc(restacking.old.count, sizeof *kept);
    AUTO_FREE uint32_t *hashes = foresee_hashes(&restacking.old, stays);
    kept[PROFILE_STACK_CUT] = PROFILE_STACK_CUT;
    for (size_t i = PROFILE_STACK_FIRST; i < restacking.old.count; i++) {
        struct profile_stack stack = restacking.old.items[i];
        size_t far = MIN_OF(i + 2 * PREFETCH_DISTANCE, restacking.old.count - 1);
        size_t near = MIN_OF(i + PREFETCH_DISTANCE, far);
        uint32_t outer = kept[restacking.old.items[near].parent];
        hash_table_prefetch(&restacking.interner.branches, hashes[far]);
        __builtin_prefetch(&kept[restacking.old.items[far].parent]);
        __builtin_prefetch(&restacking.hashes.items[outer]);
        __builtin_prefetch(&profile->stacks.items[outer]);
        kept[i] = stays[stack.location] ? add_stack(&restacking, kept[stack.parent], stack.location)
                                        : kept[stack.parent];
        restacking.moved[i] = kept[i] >= PROFILE_STACK_FIRST
                                  ? kept[i]
                                  : add_stack(&restacking, kept[i], stack.location);
    }
    restacking_finish(&restacking);
}

/*
 * PowerPC's kernel gives the link register as the first caller, though after a call of its own it
 * points back into the sampled function. Where no tables decided, only names show that.
 * A function that has just called itself loses one level.
 */
static bool has_stale_caller(const struct profile *profile, const stack_vector *stacks,
                             size_t stack)
{
    struct profile_stack inner = stacks->items[stack];
    const struct profile_location *sampled = &profile->locations.items[inner.location];
    const struct profile_module *module = &profile->modules.items[sampled->module];
    return !sampled->is_return && inner.parent >= PROFILE_STACK_FIRST &&
           module->run < profile->runs.count &&
           (module->info.kind == MODULE_KERNEL || module->info.kind == MODULE_KMOD ||
            profile->runs.items[module->run].facts.stacks == TRC_STACKS_FP) &&
           profile->locations.items[stacks->items[inner.parent].location].symbol ==
               sampled->symbol &&
           text_starts_with(profile->runs.items[module->run].facts.architecture, "ppc");
}

bool fold_is_needed(const struct profile *profile)
{
    bool possible = false;
    vector_each (run, &profile->runs)
        possible |= text_starts_with(run->facts.architecture, "ppc");
    for (size_t i = PROFILE_STACK_FIRST; possible && i < profile->stacks.count; i++)
        if (has_stale_caller(profile, &profile->stacks, i))
            return true;
    return false;
}

static void drop_stale_callers(struct profile *profile)
{
    struct restacking restacking = restacking_start(profile);
    restacking.moved[PROFILE_STACK_CUT] = PROFILE_STACK_CUT;
    for (size_t i = PROFILE_STACK_FIRST; i < restacking.old.count; i++) {
        struct profile_stack stack = restacking.old.items[i];
        if (has_stale_caller(profile, &restacking.old, i))
            stack.parent = restacking.old.items[stack.parent].parent;
        restacking.moved[i] =
            add_stack(&restacking, restacking.moved[stack.parent], stack.location);
    }
    restacking_finish(&restacking);
}

void fold_apply(struct profile *variant, const struct query *query, struct warnings *warnings)
{
    if (fold_is_needed(variant))
        drop_stale_callers(variant);
    if (query->under.count)
        keep_under(variant, &query->under, warnings);
    if (!query->own_code && !query->folded.count)
        return;
    AUTO_FREE bool *folded = must_calloc(variant->functions.count, sizeof *folded);
    for (uint32_t i = 0; query->own_code && i < variant->functions.count; i++)
        folded[i] = !own_code_has_function(variant, i);
    vector_each (pattern, &query->folded)
        mark_pattern(variant, *pattern, folded, warnings);
    fold_functions(variant, folded);
}
