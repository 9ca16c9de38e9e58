#include "postproc/compare/match.h"

#include "common/base/text.h"
#include "postproc/compare/stable_name.h"

/* Pairing by path is quadratic in the functions that share a name and a module. */
enum {
    NAMESAKES_MAX = 2000
};

static uint32_t new_pair(struct matches *matches)
{
    vector_push(&matches->pairs, (struct match){{PROFILE_NONE, PROFILE_NONE}});
    return (uint32_t)matches->pairs.count - 1;
}

static void join_pair(struct matches *matches, uint32_t pair, enum side side, uint32_t index)
{
    matches->pair_of[side][index] = pair;
    if (matches->pairs.items[pair].index[side] == PROFILE_NONE)
        matches->pairs.items[pair].index[side] = index;
}

/* libfoo.so.1.2 and libfoo.so.1.3 are one library. */
static uint32_t module_key(struct string_pool *names, const char *name)
{
    name = name ? name : "";
    const char *version = strstr(name, ".so.");
    return string_pool_add_sized(names, name,
                                 version ? (size_t)(version - name) + 3 : strlen(name));
}

/* The key of the side's only main program that the other side lacks, or 0. */
static uint32_t lone_program(const struct profile *const profiles[SIDES], enum side side,
                             struct string_pool *names)
{
    AUTO_MAP struct map others = {0};
    vector_each (module, &profiles[!side]->modules)
        map_intern(&others, module_key(names, module->plain_name), 0, 0);
    uint32_t lone = 0;
    vector_each (module, &profiles[side]->modules) {
        uint32_t key = module_key(names, module->plain_name);
        if (module->info.kind != MODULE_USER || key == lone || map_get(&others, key, 0) != MAP_NONE)
            continue;
        if (lone)
            return 0;
        lone = key;
    }
    return lone;
}

static void match_modules(const struct profile *const profiles[SIDES], struct matches *matches)
{
    AUTO_STRING_POOL struct string_pool names = {0};
    AUTO_MAP struct map pairs = {0};
    /* ./app-old against ./app-new is the usual way to try a change. */
    uint32_t program = lone_program(profiles, SIDE_NEW, &names);
    uint32_t renamed = program ? lone_program(profiles, SIDE_BASE, &names) : 0;
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        matches->pair_of[side] = must_calloc(profiles[side]->modules.count, sizeof(uint32_t));
        for (uint32_t i = 0; i < profiles[side]->modules.count; i++) {
            uint32_t key = module_key(&names, profiles[side]->modules.items[i].plain_name);
            uint32_t *pair = map_at(&pairs, key && key == renamed ? program : key, 0);
            if (*pair == MAP_NONE)
                *pair = new_pair(matches);
            join_pair(matches, *pair, side, i);
        }
    }
}

struct candidate {
    uint32_t module, name; /* a pair, and a pooled string */
    const char *path;
    enum side side;
    uint32_t function, pair;
    uint64_t position;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = COMPARE(map_pair(a->module, a->name), map_pair(b->module, b->name));
    if (!order)
        order = strcmp(a->path, b->path);
    return order ? order : COMPARE(map_pair(a->side, a->function), map_pair(b->side, b->function));
}

/* How alike two source paths are from their ends; 1 when nothing speaks for them. */
static size_t likeness(const char *a, const char *b)
{
    if (!*a || !*b || strcmp(text_base_name(a), text_base_name(b)))
        return 1;
    size_t a_size = strlen(a), b_size = strlen(b), shared = 0;
    while (shared < a_size && shared < b_size && a[a_size - 1 - shared] == b[b_size - 1 - shared])
        shared++;
    return shared + 1;
}

/* The other side's most alike candidate among those whose path only their own side has. */
static const struct candidate *most_alike(const struct candidate *one,
                                          const struct candidate *group, size_t count,
                                          const bool *lone)
{
    const struct candidate *best = NULL;
    size_t best_likeness = 0;
    bool tied = false;
    for (size_t i = 0; i < count; i++) {
        size_t found =
            lone[i] && group[i].side != one->side ? likeness(one->path, group[i].path) : 0;
        if (found > best_likeness) {
            best = &group[i];
            best_likeness = found;
            tied = false;
        } else if (found && found == best_likeness) {
            tied = true;
        }
    }
    return tied ? NULL : best;
}

/* Equal paths pair first. The rest pair when each is the other's best: the code has moved. */
static void match_namesakes(struct candidate *group, size_t count)
{
    AUTO_FREE bool *lone = must_calloc(count, sizeof *lone);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && !strcmp(group[end].path, group[first].path);)
            end++;
        lone[first] = group[first].side == group[end - 1].side && count <= NAMESAKES_MAX;
    }
    for (size_t i = 0; i < count; i++) {
        struct candidate *one = &group[i];
        const struct candidate *twin = i && !strcmp(one->path, one[-1].path) ? one - 1 : NULL;
        if (!twin && lone[i]) {
            twin = most_alike(one, group, count, lone);
            if (twin && (twin > one || most_alike(twin, group, count, lone) != one))
                twin = NULL;
        }
        one->pair = twin ? twin->pair : (uint32_t)i;
    }
}

static int compare_positions(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = COMPARE(map_pair(a->pair, a->side), map_pair(b->pair, b->side));
    if (!order)
        order = COMPARE(a->position, b->position);
    return order ? order : COMPARE(a->function, b->function);
}

/* Only sampled functions are known, so the nth is the nth only if all moved by the same step. */
static bool line_up(const u64_vector positions[SIDES])
{
    const u64_vector *a = &positions[SIDE_NEW], *b = &positions[SIDE_BASE];
    bool alike = a->count == b->count;
    for (size_t i = 1; alike && i < a->count; i++)
        alike = a->items[i] - b->items[i] == a->items[0] - b->items[0];
    return alike || !a->count || !b->count;
}

/* For candidates that differ only in side and position. Where they do not line up, they are one. */
static void pair_by_position(const struct candidate *group, size_t count, struct matching *matching)
{
    struct matches *matches = &matching->functions;
    u64_vector positions[SIDES] = {0};
    for (size_t i = 0; i < count; i++)
        if (!i || group[i].side != group[i - 1].side || group[i].position != group[i - 1].position)
            vector_push(&positions[group[i].side], group[i].position);
    bool apart = line_up(positions);
    uint32_t first = (uint32_t)matches->pairs.count;
    size_t pairs = apart ? MAX_OF(positions[SIDE_NEW].count, positions[SIDE_BASE].count) : 1;
    for (size_t i = 0; i < pairs; i++) {
        new_pair(matches);
        vector_push(&matching->joint_names,
                    apart ? NULL : string_pool_get(&matching->names, group->name));
    }
    for (size_t i = 0; i < count; i++) {
        const u64_vector *own = &positions[group[i].side];
        size_t nth = apart ? u64_count_at_most(own->items, own->count, group[i].position) - 1 : 0;
        join_pair(matches, first + (uint32_t)nth, group[i].side, group[i].function);
    }
    for (enum side side = SIDE_NEW; side < SIDES; side++)
        vector_free(&positions[side]);
}

static void match_group(struct candidate *group, size_t count, struct matching *matching)
{
    match_namesakes(group, count);
    qsort(group, count, sizeof *group, compare_positions);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && group[end].pair == group[first].pair;)
            end++;
        pair_by_position(group + first, end - first, matching);
    }
}

static struct candidate candidate_of(const struct profile *profile, enum side side, uint32_t index,
                                     struct matching *matching)
{
    const struct profile_function *function = &profile->functions.items[index];
    bool generated = profile->modules.items[function->module].info.kind == MODULE_GENERATED;
    struct stable_name stable = {0};
    if (function->name)
        stable = stable_name_of(function->name, generated, &matching->names);
    if (function->name && !stable.path)
        stable.path = function->path;
    return (struct candidate){.module = matching->modules.pair_of[side][function->module],
                              .name = string_pool_add(&matching->names, stable.name),
                              .path = stable.path ? stable.path : "",
                              .side = side,
                              .function = index,
                              .position = stable.position};
}

static void match_functions(const struct profile *const profiles[SIDES], struct matching *matching)
{
    AUTO_VECTOR VECTOR(struct candidate) all = {0};
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        matching->functions.pair_of[side] =
            must_calloc(profiles[side]->functions.count, sizeof(uint32_t));
        for (uint32_t i = 0; i < profiles[side]->functions.count; i++)
            vector_push(&all, candidate_of(profiles[side], side, i, matching));
    }
    vector_sort(&all, compare_candidates);
    for (size_t first = 0, end; first < all.count; first = end) {
        struct candidate *group = &all.items[first];
        for (end = first + 1; end < all.count && all.items[end].module == group->module &&
                              all.items[end].name == group->name;)
            end++;
        match_group(group, end - first, matching);
    }
}

void matching_build(const struct profile *const profiles[SIDES], struct matching *matching)
{
    *matching = (struct matching){0};
    match_modules(profiles, &matching->modules);
    match_functions(profiles, matching);
}

void matching_free(struct matching *matching)
{
    vector_free(&matching->joint_names);
    string_pool_free(&matching->names);
    vector_free(&matching->modules.pairs);
    vector_free(&matching->functions.pairs);
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        free(TAKE(matching->modules.pair_of[side]));
        free(TAKE(matching->functions.pair_of[side]));
    }
}
