#include "postproc/profile/shared_code.h"

#include "common/base/text.h"
#include "postproc/profile/short_names.h"

static bool has_folds(const struct profile_module *module)
{
    vector_each (entry, &module->syms.layers)
        if (syms_layer_header(entry->layer)->flags & SYMS_LAYER_FOLDS)
            return true;
    return false;
}

void shared_code_names(const struct profile *profile, const struct profile_location *location,
                       string_vector *names)
{
    const struct profile_module *module = &profile->modules.items[location->module];
    struct syms_function function;
    names->count = 0;
    if (!location->has_address || !has_folds(module) ||
        !syms_find_function(&module->syms, profile_code_address(location), SYMS_LATEST,
                            &function) ||
        !function.name)
        return;
    vector_push(names, function.name);
    syms_find_mentions(&module->syms, function.start, SYMS_MENTION_ALIAS, names);
    if (names->count == 1)
        names->count = 0;
}

/* For each location, the function that its call is known to be to. NULL when there is none. */
static const char **find_callees(const struct profile *profile)
{
    const char **callees = NULL;
    AUTO_VECTOR string_vector names = {0};
    vector_each (location, &profile->locations) {
        const struct profile_module *module = &profile->modules.items[location->module];
        names.count = 0;
        if (location->is_return && location->has_address && has_folds(module))
            syms_find_mentions(&module->syms, profile_code_address(location), SYMS_MENTION_CALL,
                               &names);
        if (names.count != 1)
            continue;
        callees = callees ? callees : must_calloc(profile->locations.count, sizeof *callees);
        callees[location - profile->locations.items] = names.items[0];
    }
    return callees;
}

static uint32_t decide(struct profile *profile, uint32_t index, const char *callee,
                       struct map *made)
{
    struct profile_location location = profile->locations.items[index];
    AUTO_VECTOR string_vector names = {0};
    shared_code_names(profile, &location, &names);
    for (size_t i = 0; i < names.count; i++)
        location.epoch = text_equal(names.items[i], callee) ? i + 1 : location.epoch;
    uint32_t next = (uint32_t)profile->locations.count;
    uint32_t decided = location.epoch ? map_intern(made, index, location.epoch, next) : index;
    if (decided == next)
        vector_push(&profile->locations, location);
    return decided;
}

void shared_code_split(struct profile *profile)
{
    AUTO_FREE const char **callees = find_callees(profile);
    AUTO_MAP struct map made = {0};
    /* Children come first, so that their parents still have the locations of `callees`. */
    for (size_t i = profile->stacks.count; callees && i-- > PROFILE_STACK_FIRST;) {
        struct profile_stack *stack = &profile->stacks.items[i];
        if (stack->parent < PROFILE_STACK_FIRST)
            continue;
        uint32_t caller = profile->stacks.items[stack->parent].location;
        if (callees[caller] && profile->locations.items[caller].module ==
                                   profile->locations.items[stack->location].module)
            stack->location = decide(profile, stack->location, callees[caller], &made);
    }
}

void shared_code_label(struct profile *profile)
{
    vector_each (function, &profile->functions) {
        if (!function->is_shared)
            continue;
        AUTO_BUFFER struct buffer label = {0};
        buffer_printf(&label, "%s (or ", function->label);
        if (function->aliases->count > 1)
            buffer_printf(&label, "%zu others", function->aliases->count);
        else if (profile->naming.short_labels)
            short_name_append(&label, function->aliases->items[0]);
        else
            buffer_append_text(&label, function->aliases->items[0]);
        buffer_put_u8(&label, ')');
        function->label = string_pool_intern(&profile->strings, buffer_text(&label));
    }
}
