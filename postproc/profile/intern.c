#include "postproc/profile/intern.h"

#include "common/base/hash.h"
#include "common/base/text.h"
#include "postproc/profile/pages.h"

uint32_t intern_location(struct profile *profile, const struct profile_location *location)
{
    struct slots *slots = &profile->indexes->locations;
    uint32_t next = (uint32_t)profile->locations.count;
    struct slot key = location_key(location);
    /* The key has no room for the epoch, so it is mixed in and then checked. */
    for (key.a ^= location->epoch;; key.a++) {
        uint32_t found = slots_intern(slots, key, next);
        if (found == next)
            vector_push(&profile->locations, *location);
        const struct profile_location *old = &profile->locations.items[found];
        if (!location->epoch || (old->epoch == location->epoch && old->offset == location->offset))
            return found;
    }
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
