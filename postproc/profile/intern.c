#include "postproc/profile/intern.h"

#include "formats/base/hash.h"
#include "formats/base/text.h"
#include "postproc/profile/pages.h"

void slot_index_free(struct slot_index *index)
{
    free(index->slots);
    *index = (struct slot_index){0};
}

static inline size_t mix(uint64_t key)
{
    key *= 0x9e3779b97f4a7c15u;
    key ^= key >> 32;
    return (size_t)(key * 0xd6e8feb86659fd93u >> 32);
}

static inline size_t stack_hash(const void *stacks, size_t at)
{
    const struct profile_stack *stack = (const struct profile_stack *)stacks + at;
    return mix(map_pair(stack->parent, stack->location));
}

static inline size_t location_hash(const void *locations, size_t at)
{
    const struct profile_location *location = (const struct profile_location *)locations + at;
    return mix((location->offset << 1 | location->is_return) +
               location->module * 0xc2b2ae3d27d4eb4fu + location->epoch);
}

/* Makes room for one more than `count` entries, in a table that stays at most half full. */
static inline void make_room(struct slot_index *index, const void *entries, size_t count,
                             size_t (*hash)(const void *entries, size_t at))
{
    if (2 * count < index->capacity)
        return;
    size_t capacity = 4096;
    while (capacity <= 2 * count)
        capacity *= 2;
    free(index->slots);
    *index = (struct slot_index){must_calloc(capacity, sizeof *index->slots), capacity};
    for (size_t i = 0; i < count; i++) {
        size_t at = hash(entries, i) & (capacity - 1);
        while (index->slots[at])
            at = (at + 1) & (capacity - 1);
        index->slots[at] = (uint32_t)i + 1;
    }
}

uint32_t intern_stack(struct slot_index *index, stack_vector *stacks, uint32_t parent,
                      uint32_t location)
{
    struct profile_stack wanted = {parent, location};
    make_room(index, stacks->items, stacks->count, stack_hash);
    size_t mask = index->capacity - 1, at = stack_hash(&wanted, 0) & mask;
    for (; index->slots[at]; at = (at + 1) & mask) {
        const struct profile_stack *stack = &stacks->items[index->slots[at] - 1];
        if (stack->parent == parent && stack->location == location)
            return index->slots[at] - 1;
    }
    vector_push(stacks, wanted);
    index->slots[at] = (uint32_t)stacks->count;
    return index->slots[at] - 1;
}

void intern_stack_roots(stack_vector *stacks)
{
    for (int i = 0; i < PROFILE_STACK_FIRST; i++)
        vector_push(stacks, (struct profile_stack){PROFILE_NONE, PROFILE_NONE});
}

uint32_t intern_location(struct profile *profile, const struct profile_location *location)
{
    struct slot_index *index = &profile->indexes->locations;
    make_room(index, profile->locations.items, profile->locations.count, location_hash);
    size_t mask = index->capacity - 1, at = location_hash(location, 0) & mask;
    for (; index->slots[at]; at = (at + 1) & mask) {
        const struct profile_location *old = &profile->locations.items[index->slots[at] - 1];
        if (old->offset == location->offset && old->module == location->module &&
            old->is_return == location->is_return && old->epoch == location->epoch)
            return index->slots[at] - 1;
    }
    vector_push(&profile->locations, *location);
    index->slots[at] = (uint32_t)profile->locations.count;
    return index->slots[at] - 1;
}

/* Without identifying bytes, only the path tells two modules apart. */
static bool same_module(const struct module_info *a, const struct module_info *b)
{
    return a->kind == b->kind && identity_equal(&a->identity, &b->identity) &&
           (a->identity.size || text_equal(a->path, b->path));
}

static void learn_segments(struct profile *profile, struct module_info *known,
                           const struct module_info *info)
{
    if (known->segment_count || !info->segment_count)
        return;
    struct module_info copy = module_copy(info, &profile->arena);
    known->segments = copy.segments;
    known->segment_count = copy.segment_count;
}

uint32_t intern_module(struct profile *profile, const struct module_info *info, uint32_t run)
{
    uint64_t key = identity_hash(&info->identity) + info->kind;
    if (!info->identity.size && info->path)
        key = hash_bytes(info->path, strlen(info->path), key);
    uint32_t next = (uint32_t)profile->modules.count;
    for (uint64_t attempt = 0;; attempt++) {
        uint32_t found = map_intern(&profile->indexes->modules, key, attempt, next);
        if (found == next)
            break;
        if (same_module(&profile->modules.items[found].info, info)) {
            learn_segments(profile, &profile->modules.items[found].info, info);
            return found;
        }
    }
    struct profile_module *module = vector_add(&profile->modules);
    module->info = module_copy(info, &profile->arena);
    module->run = run;
    return next;
}

struct profile *profile_new(void)
{
    struct profile *profile = must_calloc(1, sizeof *profile);
    profile->indexes = must_calloc(1, sizeof *profile->indexes);
    vector_push(&profile->modules, (struct profile_module){.info.path = "[unknown]"});
    intern_stack_roots(&profile->stacks);
    return profile;
}

/* The profile's number for each of the later one's stacks. */
static const uint32_t *join_stacks(struct profile *profile, const struct profile *later)
{
    AUTO_FREE uint32_t *modules = must_calloc(later->modules.count, sizeof *modules);
    for (size_t i = PROFILE_NO_MAPPING + 1; i < later->modules.count; i++) {
        const struct profile_module *module = &later->modules.items[i];
        modules[i] =
            intern_module(profile, &module->info, module->run + (uint32_t)profile->runs.count);
        if (!profile->modules.items[modules[i]].pid)
            profile->modules.items[modules[i]].pid = module->pid;
    }
    AUTO_FREE uint32_t *locations = must_calloc(later->locations.count + 1, sizeof *locations);
    for (size_t i = 0; i < later->locations.count; i++) {
        struct profile_location location = later->locations.items[i];
        location.module = modules[location.module];
        locations[i] = intern_location(profile, &location);
    }
    uint32_t *stacks = arena_alloc(&profile->arena, later->stacks.count, sizeof *stacks);
    stacks[PROFILE_STACK_CUT] = PROFILE_STACK_CUT;
    for (size_t i = PROFILE_STACK_FIRST; i < later->stacks.count; i++) {
        struct profile_stack stack = later->stacks.items[i];
        stacks[i] = intern_stack(&profile->indexes->stacks, &profile->stacks, stacks[stack.parent],
                                 locations[stack.location]);
    }
    return stacks;
}

void profile_join(struct profile *profile, struct profile *later)
{
    const uint32_t *stacks = join_stacks(profile, later);
    uint32_t runs = (uint32_t)profile->runs.count, processes = (uint32_t)profile->processes.count;
    uint32_t threads = (uint32_t)profile->threads.count, groups = (uint32_t)profile->groups.count;
    vector_each (run, &later->runs) {
        run->first_group += groups;
        vector_push(&profile->runs, *run);
    }
    later->runs.count = 0; /* their vectors have moved */
    vector_each (process, &later->processes) {
        process->run += runs;
        vector_push(&profile->processes, *process);
    }
    vector_each (thread, &later->threads) {
        thread->process += processes;
        vector_push(&profile->threads, *thread);
    }
    vector_each (group, &later->groups) {
        group->thread += threads;
        group->renumber = stacks;
        vector_push(&profile->groups, *group);
    }
    vector_each (sample, &later->samples) {
        sample->thread += threads;
        sample->stack = stacks[sample->stack];
        vector_push(&profile->samples, *sample);
    }
    profile->samples_dropped |= later->samples_dropped;
    vector_each (page, &later->pages)
        pages_add(profile, page);
    vector_each (file, &later->files)
        vector_push(&profile->files, *file);
    vector_each (warning, &later->warnings.strings)
        string_pool_add(&profile->warnings, *warning);
    vector_push(&profile->indexes->inherited, later->arena);
    later->arena = (struct arena){0};
    profile_free(later);
}

void profile_limit_samples(struct profile *profile, size_t limit)
{
    profile->samples_dropped |= limit && profile->samples.count > limit;
    if (profile->samples_dropped)
        vector_free(&profile->samples);
}
