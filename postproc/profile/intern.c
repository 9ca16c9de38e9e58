#include "postproc/profile/intern.h"

#include "common/base/hash.h"
#include "common/base/text.h"

void interner_free(struct interner *interner)
{
    map_free(&interner->modules);
    map_free(&interner->label_sets);
    hash_table_free(&interner->locations);
    vector_free(&interner->outermost);
    hash_table_free(&interner->branches);
}

uint32_t intern_location(struct interner *interner, const struct profile_location *location)
{
    struct profile *profile = interner->profile;
    struct hash_search search = hash_search(intern_hash_of_location(location));
    while (hash_table_next(&interner->locations, &search)) {
        const struct profile_location *old = &profile->locations.items[search.index];
        if (old->offset == location->offset && old->epoch == location->epoch &&
            old->module == location->module && old->is_return == location->is_return)
            return search.index;
    }
    hash_table_add(&interner->locations, &search, profile->locations.count);
    vector_push(&profile->locations, *location);
    return (uint32_t)profile->locations.count - 1;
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

uint32_t intern_module(struct interner *interner, const struct module_info *info, uint32_t run)
{
    struct profile *profile = interner->profile;
    uint64_t key = identity_hash(&info->identity) + info->kind;
    if (!info->identity.size && info->path)
        key = hash_bytes(info->path, strlen(info->path), key);
    uint32_t next = (uint32_t)profile->modules.count;
    for (uint64_t attempt = 0;; attempt++) {
        uint32_t found = map_intern(&interner->modules, key, attempt, next);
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

/* A set is found as its last label added to the set of the others, which is interned too. */
uint32_t intern_labels(struct interner *interner, struct trc_labels labels)
{
    struct profile *profile = interner->profile;
    struct trc_label kept[TRC_LABELS_MAX];
    uint32_t set = PROFILE_NO_LABELS;
    for (size_t i = 0; i < labels.count; i++) {
        kept[i] = (struct trc_label){profile_keep_text(profile, labels.items[i].key),
                                     profile_keep_text(profile, labels.items[i].value)};
        uint32_t next = (uint32_t)profile->label_sets.count;
        uint64_t label = map_pair(string_pool_find(&profile->strings, kept[i].key),
                                  string_pool_find(&profile->strings, kept[i].value));
        set = map_intern(&interner->label_sets, set, label, next);
        if (set == next)
            vector_push(&profile->label_sets,
                        (struct trc_labels){
                            arena_copy(&profile->arena, kept, (i + 1) * sizeof *kept), i + 1});
    }
    return set;
}
