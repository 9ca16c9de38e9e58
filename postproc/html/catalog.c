#include "postproc/html/catalog.h"

static uint32_t *unnumbered(size_t count)
{
    uint32_t *numbers = must_calloc(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = PROFILE_NONE;
    return numbers;
}

static struct catalog_side side_new(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    return (struct catalog_side){
        .selection = selection,
        .modules = unnumbered(profile->modules.count),
        .functions = unnumbered(profile->functions.count),
        .locations = unnumbered(profile->locations.count),
        .stacks = unnumbered(profile->stacks.count + PROFILE_STACK_FIRST),
    };
}

static void side_free(struct catalog_side *side)
{
    free(side->modules);
    free(side->functions);
    free(side->locations);
    free(side->stacks);
}

void catalog_init(struct catalog *catalog, const struct selection *selection,
                  const struct comparison *comparison)
{
    *catalog = (struct catalog){.comparison = comparison, .run = side_new(selection)};
    if (comparison)
        catalog->base = side_new(comparison->selections[SIDE_BASE]);
    struct catalog_entry cut = {&catalog->run, PROFILE_NONE};
    vector_push(&catalog->modules, cut);
    vector_push(&catalog->functions, cut);
    vector_push(&catalog->locations, cut);
}

void catalog_free(struct catalog *catalog)
{
    side_free(&catalog->run);
    side_free(&catalog->base);
    vector_free(&catalog->modules);
    vector_free(&catalog->functions);
    vector_free(&catalog->locations);
    string_pool_free(&catalog->paths);
    string_pool_free(&catalog->range_labels);
    map_free(&catalog->ranges);
    map_free(&catalog->lumps);
}

/* What the run has in place of one of the base's entries, or PROFILE_NONE. */
static uint32_t counterpart(const struct matches *matches, uint32_t base_index)
{
    uint32_t pair = matches->pair_of[SIDE_BASE][base_index];
    return pair == PROFILE_NONE ? PROFILE_NONE : matches->pairs.items[pair].index[SIDE_NEW];
}

uint32_t catalog_module(struct catalog *catalog, struct catalog_side *side, uint32_t module)
{
    uint32_t code = side->selection->profile->modules.items[module].code;
    if (side->modules[code] != PROFILE_NONE)
        return side->modules[code];
    if (side == &catalog->base) {
        uint32_t same = counterpart(&catalog->comparison->matching.modules, code);
        if (same != PROFILE_NONE)
            return side->modules[code] = catalog_module(catalog, &catalog->run, same);
    }
    vector_push(&catalog->modules, (struct catalog_entry){side, code});
    return side->modules[code] = catalog->modules.count - 1;
}

uint32_t catalog_function(struct catalog *catalog, struct catalog_side *side, uint32_t index)
{
    if (side->functions[index] != PROFILE_NONE)
        return side->functions[index];
    const struct profile_function *function = &side->selection->profile->functions.items[index];
    uint32_t module = catalog_module(catalog, side, function->module);
    if (!function->name) {
        /* Only the comparison lumps a module's unnamed code; other views show each range. */
        uint32_t label = string_pool_add(&catalog->range_labels, function->label);
        uint32_t same = map_intern(&catalog->ranges, module, label, catalog->functions.count);
        if (side == &catalog->base && same != catalog->functions.count)
            return side->functions[index] = same;
    } else if (side == &catalog->base) {
        uint32_t same = counterpart(&catalog->comparison->matching.functions, index);
        if (same != PROFILE_NONE)
            return side->functions[index] = catalog_function(catalog, &catalog->run, same);
    }
    vector_push(&catalog->functions, (struct catalog_entry){side, index});
    return side->functions[index] = catalog->functions.count - 1;
}

uint32_t catalog_pair(struct catalog *catalog, uint32_t pair)
{
    const struct match *match = &catalog->comparison->matching.functions.pairs.items[pair];
    struct catalog_side *side = match_side(match) == SIDE_NEW ? &catalog->run : &catalog->base;
    uint32_t index = match->index[match_side(match)];
    const struct profile_function *function = &side->selection->profile->functions.items[index];
    if (function->name)
        return catalog_function(catalog, side, index);
    catalog_module(catalog, side, function->module);
    uint32_t lump = map_intern(&catalog->lumps, pair, 0, catalog->functions.count);
    if (lump == catalog->functions.count)
        vector_push(&catalog->functions, (struct catalog_entry){side, index, .lumped = true});
    return lump;
}

uint32_t catalog_location_of(struct catalog *catalog, struct catalog_side *side, uint32_t stack)
{
    if (stack == PROFILE_STACK_CUT)
        return CATALOG_CUT;
    uint32_t index = side->selection->profile->stacks.items[stack].location;
    if (side->locations[index] != PROFILE_NONE)
        return side->locations[index];
    const struct profile_location *location = &side->selection->profile->locations.items[index];
    for (size_t i = 0; i < location->frame_count; i++)
        catalog_function(catalog, side,
                         profile_frames(side->selection->profile, location)[i].function);
    vector_push(&catalog->locations, (struct catalog_entry){side, index});
    return side->locations[index] = catalog->locations.count - 1;
}

int catalog_path(struct catalog *catalog, const char *path)
{
    return (int)string_pool_add(&catalog->paths, path) - 1;
}
