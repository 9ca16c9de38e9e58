#include "postproc/profile/resolve.h"

#include "common/base/hash.h"
#include "common/base/text.h"
#include "formats/trc/wait.h"
#include "postproc/profile/functions.h"
#include "postproc/profile/shared_code.h"
#include "postproc/profile/short_names.h"
#include "postproc/profile/sort.h"

/* Sampled addresses without bounds are one range while no gap between them is larger. */
#define RANGE_GAP_MAX 256

/* Locations come by module and address, so one answer often serves the next location too. */
struct resolver {
    struct function_maker maker;
    struct profile *profile;
    struct map symbols;
    struct syms_lines lines;
    string_vector sharers;                   /* of the location at hand */
    const struct profile_location *previous; /* in the same module, or NULL */
    bool previous_has_lines;
    uint32_t open_range; /* the guessed symbol that may still grow, or PROFILE_NONE */
};

static void find_addresses(struct profile *profile)
{
    AUTO_FREE struct module_info *infos = must_calloc(profile->modules.count, sizeof *infos);
    for (size_t i = 0; i < profile->modules.count; i++)
        infos[i] = resolve_segments(&profile->modules.items[i]);
    vector_each (location, &profile->locations) {
        const struct module_info *info = &infos[location->module];
        /* A call may be the last instruction of its segment. */
        uint64_t back = location->is_return && location->offset, address = location->offset - back;
        location->has_address = location->module == PROFILE_NO_MAPPING ||
                                module_is_addressed(info->kind) ||
                                module_address_of(info, location->offset - back, &address);
        location->address = location->has_address ? address + back : location->offset;
        if (info->kind != MODULE_GENERATED)
            location->time = SYMS_LATEST;
    }
}

static struct sort_item *sort_locations(const struct profile *profile)
{
    size_t count = profile->locations.count;
    struct sort_item *order = must_realloc(NULL, count + 1, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct sort_item){profile_code_address(&profile->locations.items[i]), i};
    sort_items(order, count);
    for (size_t i = 0; i < count; i++) {
        const struct profile_location *location = &profile->locations.items[order[i].value];
        order[i].key = (uint64_t)location->module << 1 | location->has_address;
    }
    sort_items(order, count);
    return order;
}

static uint32_t add_symbol(struct resolver *resolver, const struct profile_location *location,
                           const struct syms_function *found)
{
    struct names *names = &resolver->maker.names;
    const char *name = names_exact(names, found->name);
    vector_push(&resolver->profile->symbols, (struct profile_symbol){
                                                 .name = name,
                                                 .mangled = name ? found->name : NULL,
                                                 .start = found->start,
                                                 .end = found->end,
                                                 .owner = found->owner,
                                                 .time = location->time,
                                                 .flags = found->flags,
                                                 .module = location->module,
                                             });
    vector_push(&resolver->maker.symbols,
                (struct symbol_facts){names_plain(names, found->path), PROFILE_NONE});
    return (uint32_t)resolver->profile->symbols.count - 1;
}

/* Those that the reader could tell from `own`, or NULL. */
static const string_vector *list_aliases(struct resolver *resolver, const char *own)
{
    struct names *names = &resolver->maker.names;
    struct arena *arena = &resolver->profile->arena;
    string_vector aliases = {arena_alloc(arena, resolver->sharers.count, sizeof(char *))};
    vector_each (symbol, &resolver->sharers) {
        const char *name = names_function(names, *symbol);
        bool is_new = name != names_function(names, own);
        vector_each (known, &aliases)
            is_new &= name != *known;
        if (is_new)
            aliases.items[aliases.count++] = name;
    }
    return aliases.count ? arena_copy(arena, &aliases, sizeof aliases) : NULL;
}

static uint32_t intern_symbol(struct resolver *resolver, const struct profile_location *location,
                              const struct syms_function *found)
{
    bool is_shared = resolver->sharers.count && !location->epoch;
    uint64_t key[] = {location->module, (uintptr_t)found->name, found->end, found->when.from,
                      is_shared};
    uint32_t next = (uint32_t)resolver->profile->symbols.count;
    uint32_t symbol =
        map_intern(&resolver->symbols, found->start, hash_bytes(key, sizeof key, 0), next);
    if (symbol != next)
        return symbol;
    add_symbol(resolver, location, found);
    struct symbol_facts *facts = vector_last(&resolver->maker.symbols);
    facts->aliases = resolver->sharers.count ? list_aliases(resolver, found->name) : NULL;
    facts->is_shared = is_shared && facts->aliases;
    return symbol;
}

static uint32_t guess_range(struct resolver *resolver, const struct profile_location *location)
{
    struct profile *profile = resolver->profile;
    uint64_t address = profile_code_address(location), end = address + (address < UINT64_MAX);
    if (resolver->open_range == PROFILE_NONE ||
        end - profile->symbols.items[resolver->open_range].end > RANGE_GAP_MAX) {
        resolver->open_range =
            add_symbol(resolver, location, &(struct syms_function){.start = address});
        vector_last(&profile->symbols)->guessed = true;
    }
    profile->symbols.items[resolver->open_range].end = end;
    return resolver->open_range;
}

/* Shared code has the lines of only one of its functions. Returns whether that is the one chosen.
 */
static bool choose_sharer(const struct resolver *resolver, const struct profile_location *location,
                          const char *debug_name, struct syms_function *found)
{
    const string_vector *names = &resolver->sharers;
    size_t described = 0;
    while (described < names->count && !text_equal(names->items[described], debug_name))
        described++;
    size_t chosen = location->epoch ? location->epoch - 1 : described;
    found->name = names->items[chosen < names->count ? chosen : 0];
    if (chosen != described)
        found->path = NULL;
    return chosen == described;
}

static uint32_t find_symbol(struct resolver *resolver, const struct profile_location *location,
                            bool *has_lines)
{
    const struct syms_stack *syms = &resolver->profile->modules.items[location->module].syms;
    struct syms_function found = {0};
    bool known = location->has_address && syms->layers.count &&
                 syms_find_function(syms, profile_code_address(location), location->time, &found);
    if (location->module == PROFILE_NO_MAPPING && trc_unseen_name(location->address)) {
        found = (struct syms_function){location->address, location->address + 1,
                                       trc_unseen_name(location->address)};
        known = true;
    }
    const char *debug_name = *has_lines ? vector_last(&resolver->lines.frames)->name : NULL;
    if (!known && !debug_name)
        return guess_range(resolver, location);
    if (!known)
        found = (struct syms_function){.start = resolver->lines.start, .end = resolver->lines.end};
    if (!found.name)
        found.name = debug_name;
    shared_code_names(resolver->profile, location, &resolver->sharers);
    if (resolver->sharers.count)
        *has_lines &= choose_sharer(resolver, location, debug_name, &found);
    resolver->open_range = PROFILE_NONE;
    return intern_symbol(resolver, location, &found);
}

/* Until functions_make(), an inlined frame's `function` is a debug function. */
static void add_frames(struct resolver *resolver, struct profile_location *location, bool has_lines)
{
    struct profile *profile = resolver->profile;
    struct function_maker *maker = &resolver->maker;
    size_t count = has_lines ? resolver->lines.frames.count : 0;
    location->first_frame = (uint32_t)profile->frames.count;
    if (!count)
        vector_push(&profile->frames, (struct profile_frame){0});
    for (size_t i = count && profile->naming.no_inline ? count - 1 : 0; i < count; i++) {
        const struct syms_frame *from = &resolver->lines.frames.items[i];
        struct profile_frame frame = {names_plain(&maker->names, from->path), from->line, 0};
        struct symbol_facts *facts = &maker->symbols.items[location->symbol];
        if (i + 1 < count) {
            frame.function = functions_intern_debug(maker, location->module, from);
            maker->debug.items[frame.function].inlined = true;
        } else if (facts->debug == PROFILE_NONE && from->name) {
            facts->debug = functions_intern_debug(maker, location->module, from);
        }
        if (i + 1 == count && !facts->path && !from->decl_path)
            facts->path = frame.path;
        vector_push(&profile->frames, frame);
    }
    location->frame_count = (uint32_t)profile->frames.count - location->first_frame;
}

static void resolve_location(struct resolver *resolver, struct profile_location *location)
{
    const struct profile_location *previous = resolver->previous;
    if (previous &&
        (previous->module != location->module || previous->has_address != location->has_address)) {
        previous = NULL;
        resolver->open_range = PROFILE_NONE;
    }
    const struct syms_stack *syms = &resolver->profile->modules.items[location->module].syms;
    uint64_t address = profile_code_address(location);
    bool same_lines = previous && resolver->previous_has_lines &&
                      previous->time == location->time && address < resolver->lines.end;
    bool has_lines =
        same_lines || (location->has_address && syms->layers.count &&
                       syms_find_lines(syms, address, location->time, &resolver->lines) &&
                       resolver->lines.frames.count);
    location->symbol = find_symbol(resolver, location, &has_lines);
    if (previous && previous->symbol == location->symbol &&
        (same_lines || (!has_lines && !resolver->previous_has_lines))) {
        location->first_frame = previous->first_frame;
        location->frame_count = previous->frame_count;
    } else {
        add_frames(resolver, location, has_lines);
    }
    resolver->previous = location;
    resolver->previous_has_lines = has_lines;
}

static void name_frames(struct resolver *resolver, const struct sort_item *order)
{
    struct profile *profile = resolver->profile;
    uint32_t done = 0;
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[order[i].value];
        if (location->first_frame < done)
            continue;
        struct profile_frame *frames = profile->frames.items + location->first_frame;
        for (uint32_t f = 0; f + 1 < location->frame_count; f++)
            frames[f].function = resolver->maker.debug.items[frames[f].function].function;
        frames[location->frame_count - 1].function =
            profile->symbols.items[location->symbol].function;
        done = location->first_frame + location->frame_count;
    }
}

void resolve_locations(struct profile *profile)
{
    find_addresses(profile);
    if (!profile->original)
        shared_code_split(profile);
    AUTO_FREE struct sort_item *order = sort_locations(profile);
    struct resolver resolver = {
        .maker = {.profile = profile,
                  .names = {.pool = &profile->strings,
                            .keep_mangled = profile->naming.no_demangle}},
        .profile = profile,
        .open_range = PROFILE_NONE,
    };
    for (size_t i = 0; i < profile->locations.count; i++)
        resolve_location(&resolver, &profile->locations.items[order[i].value]);
    functions_make(&resolver.maker);
    name_frames(&resolver, order);
    short_names_assign(profile);
    shared_code_label(profile);
    vector_free(&resolver.sharers);
    function_maker_free(&resolver.maker);
    map_free(&resolver.symbols);
    vector_free(&resolver.lines.frames);
}
