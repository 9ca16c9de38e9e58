#include "postproc/profile/outlined.h"

#include "common/base/text.h"
#include "postproc/profile/own_code.h"

/* Where the name of the function that it was cut from ends, or NULL. */
static const char *find_mark(const char *name)
{
    const char *gnu = name ? strstr(name, "._omp_fn.") : NULL;
    return gnu || !name ? gnu : strstr(name, ".omp_outlined");
}

bool outlined_is_region(const struct profile_function *function)
{
    return find_mark(function->name);
}

static uint32_t holder_of(const struct profile *profile, uint32_t stack)
{
    const struct profile_location *location =
        &profile->locations.items[profile->stacks.items[stack].location];
    return profile_frames(profile, location)[location->frame_count - 1].function;
}

/* Older releases of clang leave the function out of the name, but the first thread comes from it.
 */
static void find_parents(const struct profile *profile, struct map *parents)
{
    for (uint32_t stack = PROFILE_STACK_FIRST; stack < profile->stacks.count; stack++) {
        uint32_t region = holder_of(profile, stack), above = profile->stacks.items[stack].parent;
        if (!outlined_is_region(&profile->functions.items[region]))
            continue;
        while (above >= PROFILE_STACK_FIRST &&
               (!own_code_has_function(profile, holder_of(profile, above)) ||
                outlined_is_region(&profile->functions.items[holder_of(profile, above)])))
            above = profile->stacks.items[above].parent;
        if (above < PROFILE_STACK_FIRST)
            continue;
        uint32_t parent =
            profile_frames(profile,
                           &profile->locations.items[profile->stacks.items[above].location])
                ->function;
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        for (uint32_t i = 0; i < location->frame_count; i++) {
            uint32_t *known = map_at(parents, profile_frames(profile, location)[i].function, 0);
            *known = *known == MAP_NONE || *known == parent ? parent : region;
        }
    }
}

static uint32_t line_of(const struct profile *profile, const struct profile_location *location)
{
    const struct profile_symbol *symbol = &profile->symbols.items[location->symbol];
    struct syms_lines lines = {0};
    bool found =
        syms_find_lines(&profile->modules.items[location->module].syms,
                        symbol->owner ? symbol->owner : symbol->start, SYMS_LATEST, &lines) &&
        lines.frames.count;
    uint32_t line = !found                                  ? 0
                    : vector_last(&lines.frames)->decl_line ? vector_last(&lines.frames)->decl_line
                                                            : vector_last(&lines.frames)->line;
    vector_free(&lines.frames);
    return line;
}

static void name_region(struct profile *profile, uint32_t index, uint32_t parent, uint32_t line,
                        struct map *taken)
{
    struct profile_function *function = &profile->functions.items[index];
    const char *name = function->short_name, *mark = find_mark(name);
    if (mark == name && parent != MAP_NONE &&
        !outlined_is_region(&profile->functions.items[parent]))
        name = profile->functions.items[parent].short_name;
    else if (mark == name)
        name = function->path ? text_base_name(function->path) : NULL;
    if (!line || !name || !mark)
        return;
    AUTO_FREE char *text = must_format(
        "%.*s (omp%s line %u)", (int)(find_mark(name) ? (size_t)(mark - name) : strlen(name)), name,
        strstr(mark, "debug__") ? " body," : ",", line);
    name = string_pool_intern(&profile->strings, text);
    if (map_intern(taken, (uintptr_t)name, 0, index) == index)
        function->short_name = name;
}

void outlined_name_regions(struct profile *profile)
{
    AUTO_MAP struct map parents = {0}, taken = {0}, done = {0};
    bool any = false;
    vector_each (function, &profile->functions)
        any |= outlined_is_region(function);
    if (!any || profile->naming.no_demangle)
        return;
    find_parents(profile, &parents);
    vector_each (location, &profile->locations) {
        const struct profile_frame *frames = profile_frames(profile, location);
        for (uint32_t i = location->frame_count;
             i-- > 0 && outlined_is_region(&profile->functions.items[frames[i].function]);) {
            if (map_get(&done, frames[i].function, 0) == MAP_NONE)
                name_region(profile, frames[i].function, map_get(&parents, frames[i].function, 0),
                            line_of(profile, location), &taken);
            *map_at(&done, frames[i].function, 0) = 0;
        }
    }
}
