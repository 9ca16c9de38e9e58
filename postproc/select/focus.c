#include "postproc/select/focus.h"

#include <fnmatch.h>
#include <strings.h>

#include "common/base/text.h"
#include "postproc/profile/names.h"

/* A looser way is tried only when the stricter ones match nothing. */
enum strictness {
    MATCH_EXACT,
    MATCH_SHORTENED,
    MATCH_PATTERN,
    MATCH_WAYS,
};

const char *focus_suggest(const char *typed, const string_vector *candidates)
{
    const char *best = text_nearest(typed, candidates->items, candidates->count);
    if (best)
        return best;
    vector_each (candidate, candidates)
        if (strcasestr(*candidate, typed) && (!best || strlen(*candidate) < strlen(best)))
            best = *candidate;
    return best;
}

void focus_warn_unmatched(struct warnings *warnings, const char *option, const char *what,
                          const char *typed, const string_vector *candidates)
{
    const char *nearest = focus_suggest(typed, candidates);
    warnings_add(warnings, "%s '%s' matches no sampled %s%s%s%s", option, typed, what,
                 nearest ? "; did you mean '" : "", nearest ? nearest : "", nearest ? "'?" : "");
}

static bool matches_pattern(const char *typed, const char *name)
{
    return strpbrk(typed, "*?") && !fnmatch(typed, name, 0);
}

static bool module_matches(const struct profile_module *module, const char *typed,
                           enum strictness way)
{
    if (way == MATCH_EXACT)
        return text_equal(typed, module->name) || text_equal(typed, module->plain_name) ||
               text_equal(typed, module->info.path);
    if (way == MATCH_PATTERN)
        return matches_pattern(typed, module->name) || matches_pattern(typed, module->plain_name) ||
               matches_pattern(typed, module->info.path);
    const char *name = module->plain_name + (module->plain_name[0] == '[');
    typed = text_base_name(typed);
    size_t length = strlen(typed);
    return length && !strncasecmp(name, typed, length) &&
           (!name[length] || strchr(".-]", name[length]));
}

bool focus_match_modules(const struct profile *profile, const char *typed, bool *matches)
{
    bool found = false;
    for (enum strictness way = MATCH_EXACT; way < MATCH_WAYS && !found; way++)
        for (size_t i = 0; i < profile->modules.count; i++)
            if (module_matches(&profile->modules.items[i], typed, way))
                found = matches[i] = true;
    return found;
}

static bool function_matches(const struct profile_function *function, const char *typed,
                             enum strictness way)
{
    if (way == MATCH_EXACT)
        return !strcmp(typed, function->name ? function->name : function->label) ||
               text_equal(typed, function->mangled);
    if (way == MATCH_PATTERN)
        return matches_pattern(typed, function->label) ||
               (function->name && (matches_pattern(typed, function->name) ||
                                   matches_pattern(typed, function->short_name)));
    return function->name &&
           (names_match(typed, function->name) || names_match(typed, function->short_name));
}

bool focus_match_functions(const struct profile *profile, const char *typed, bool *matches)
{
    /* An address stands for the code that holds it, which is how to choose an unnamed range. */
    uint64_t address = 0;
    bool is_address = !strncasecmp(typed, "0x", 2) && text_parse_hex(text_bytes(typed), &address);
    bool found = false;
    vector_each (symbol, &profile->symbols)
        if (text_equal(typed, symbol->name) || text_equal(typed, symbol->mangled) ||
            (is_address && symbol->start <= address && address < symbol->end))
            found = matches[symbol->function] = true;
    for (enum strictness way = MATCH_EXACT; way < MATCH_WAYS && (!found || way == MATCH_EXACT);
         way++)
        for (size_t i = 0; i < profile->functions.count; i++)
            if (function_matches(&profile->functions.items[i], typed, way))
                found = matches[i] = true;
    return found;
}

static void choose_by_module(struct selection *selection, const string_vector *filter)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE bool *matches = must_calloc(profile->modules.count, sizeof *matches);
    AUTO_VECTOR string_vector names = {0};
    vector_each (module, &profile->modules)
        vector_push(&names, module->name);
    vector_each (typed, filter)
        if (!focus_match_modules(profile, *typed, matches))
            focus_warn_unmatched(selection->warnings, "--module", "module", *typed, &names);
    for (size_t i = 0; i < profile->modules.count; i++)
        matches[profile->modules.items[i].code] |= matches[i];
    for (size_t i = 0; i < profile->functions.count; i++)
        selection->chosen_functions[i] &=
            matches[profile->modules.items[profile->functions.items[i].module].code];
}

bool *focus_find_functions(const struct profile *profile, const char *option,
                           const string_vector *filter, struct warnings *warnings)
{
    bool *matches = must_calloc(profile->functions.count + 1, sizeof *matches);
    AUTO_VECTOR string_vector names = {0};
    AUTO_ARENA struct arena short_names = {0};
    vector_each (typed, filter) {
        if (focus_match_functions(profile, *typed, matches))
            continue;
        names.count = 0;
        vector_each (function, &profile->functions)
            if (function->name)
                vector_push(&names, arena_copy(&short_names, function->name,
                                               names_length_without_parameters(function->name)));
        focus_warn_unmatched(warnings, option, "function", *typed, &names);
    }
    return matches;
}

static void choose_stacks(struct selection *selection)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE bool *locations = must_calloc(profile->locations.count + 1, sizeof *locations);
    bool any = false;
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];
        const struct profile_frame *frames = profile_frames(profile, location);
        for (uint32_t f = 0; f < location->frame_count; f++)
            locations[i] |= selection->chosen_functions[frames[f].function];
        any |= locations[i];
    }
    selection->filtered_out |= !any;
    bool *chosen = must_calloc(profile->stacks.count, sizeof *chosen);
    for (size_t i = PROFILE_STACK_FIRST; i < profile->stacks.count; i++) {
        struct profile_stack stack = profile->stacks.items[i];
        chosen[i] = chosen[stack.parent] || locations[stack.location];
    }
    selection->chosen_stacks = chosen;
}

void focus_apply(struct selection *selection, const struct filters *filters)
{
    if (!filters->modules.count && !filters->functions.count)
        return;
    size_t count = selection->profile->functions.count;
    selection->chosen_functions = memset(must_malloc(count), true, count);
    if (filters->modules.count)
        choose_by_module(selection, &filters->modules);
    AUTO_FREE bool *named = focus_find_functions(selection->profile, "--function",
                                                 &filters->functions, selection->warnings);
    for (size_t i = 0; filters->functions.count && i < count; i++)
        selection->chosen_functions[i] &= named[i];
    choose_stacks(selection);
}
