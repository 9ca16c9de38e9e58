#include "postproc/profile/functions.h"

#include <inttypes.h>

#include "common/base/text.h"

void function_maker_free(struct function_maker *maker)
{
    names_free(&maker->names);
    vector_free(&maker->symbols);
    vector_free(&maker->debug);
    map_free(&maker->places);
    map_free(&maker->debug_index);
    map_free(&maker->named);
    map_free(&maker->ranges);
}

/* One number for a module's code and an interned path. */
static uint32_t place_of(struct function_maker *maker, uint32_t module, const char *path)
{
    return map_intern(&maker->places, maker->profile->modules.items[module].code, (uintptr_t)path,
                      (uint32_t)maker->places.count);
}

/* Whoever generates code chooses its names freely, so no ending marks a clone there. */
static const char *function_name(struct function_maker *maker, uint32_t module, const char *symbol)
{
    enum module_kind kind = maker->profile->modules.items[module].info.kind;
    if (kind == MODULE_INTERPRETED)
        return names_plain(&maker->names, symbol);
    if (kind == MODULE_GENERATED)
        return names_exact(&maker->names, symbol);
    return names_function(&maker->names, symbol);
}

uint32_t functions_intern_debug(struct function_maker *maker, uint32_t module,
                                const struct syms_frame *frame)
{
    const char *name = function_name(maker, module, frame->name);
    const char *path = names_plain(&maker->names, frame->decl_path);
    uint32_t next = (uint32_t)maker->debug.count;
    uint32_t found =
        map_intern(&maker->debug_index, (uintptr_t)name, place_of(maker, module, path), next);
    if (found == next)
        vector_push(&maker->debug, (struct debug_function){.name = name,
                                                           .mangled = frame->name,
                                                           .path = path,
                                                           .module = module,
                                                           .function = PROFILE_NONE});
    return found;
}

static uint32_t find_named(struct function_maker *maker, uint32_t module, const char *name,
                           const char *path)
{
    return map_get(&maker->named, (uintptr_t)name, place_of(maker, module, path));
}

static uint32_t intern_named(struct function_maker *maker, uint32_t module, const char *name,
                             const char *mangled, const char *path, bool is_shared)
{
    struct profile *profile = maker->profile;
    uint32_t next = (uint32_t)profile->functions.count;
    uint32_t found = map_intern(&maker->named, (uintptr_t)name,
                                map_pair(is_shared, place_of(maker, module, path)), next);
    if (found == next)
        vector_push(&profile->functions,
                    (struct profile_function){.name = name,
                                              .label = name,
                                              .mangled = mangled,
                                              .path = path,
                                              .module = profile->modules.items[module].code,
                                              .symbol = PROFILE_NONE,
                                              .is_shared = is_shared});
    return found;
}

static uint32_t intern_range(struct function_maker *maker, const struct profile_symbol *symbol,
                             const char *path)
{
    struct profile *profile = maker->profile;
    const struct profile_module *module = &profile->modules.items[symbol->module];
    /* Run-time addresses mean nothing in another process or another boot. */
    uint32_t owner = module_is_addressed(module->info.kind) ? symbol->module : module->code;
    uint32_t next = (uint32_t)profile->functions.count;
    uint32_t found = map_intern(&maker->ranges, symbol->start,
                                map_pair(owner, (uint32_t)(symbol->end - symbol->start)), next);
    if (found != next)
        return found;
    bool bracketed = module->name[0] == '[' && text_ends_with(module->name, "]");
    AUTO_FREE char *label =
        must_format("[%.*s 0x%" PRIx64 "-0x%" PRIx64 "]", (int)strlen(module->name) - 2 * bracketed,
                    module->name + bracketed, symbol->start, symbol->end);
    vector_push(&profile->functions,
                (struct profile_function){.label = string_pool_intern(&profile->strings, label),
                                          .path = path,
                                          .module = symbol->module,
                                          .symbol = PROFILE_NONE});
    return next;
}

/* Without DWARF a clone has its object file's path, while the global that it came from has none. */
static const char *path_of_clone(struct function_maker *maker, const struct profile_symbol *symbol,
                                 const char *name, const char *path)
{
    struct syms_function owner;
    if (symbol->owner && syms_find_function(&maker->profile->modules.items[symbol->module].syms,
                                            symbol->owner, symbol->time, &owner))
        path = names_plain(&maker->names, owner.path);
    if (find_named(maker, symbol->module, name, path) == MAP_NONE &&
        find_named(maker, symbol->module, name, NULL) != MAP_NONE)
        return NULL;
    return path;
}

/* Gives a function to the symbol if it is a clone and `clones` is set, or if neither. */
static void assign_symbol(struct function_maker *maker, uint32_t index, bool clones)
{
    struct profile *profile = maker->profile;
    struct profile_symbol *symbol = &profile->symbols.items[index];
    struct symbol_facts facts = maker->symbols.items[index];
    struct debug_function *debug =
        facts.debug == PROFILE_NONE ? NULL : &maker->debug.items[facts.debug];
    const char *name = function_name(maker, symbol->module, symbol->mangled);
    if (clones != (name != symbol->name))
        return;
    const char *path = debug && debug->path ? debug->path : facts.path;
    if (clones && !(debug && debug->path))
        path = path_of_clone(maker, symbol, name, path);
    symbol->function =
        name ? intern_named(maker, symbol->module, name, symbol->mangled, path, facts.is_shared)
             : intern_range(maker, symbol, path);
    struct profile_function *function = &profile->functions.items[symbol->function];
    function->aliases = facts.aliases ? facts.aliases : function->aliases;
    if (function->symbol == PROFILE_NONE ||
        (profile->symbols.items[function->symbol].owner && !symbol->owner))
        function->symbol = index;
    if (debug && name && !facts.is_shared) {
        debug->overloaded |= debug->function != PROFILE_NONE && debug->function != symbol->function;
        debug->function = symbol->function;
    }
}

/*
 * An inlined copy joins the symbol that the debug information ties to its name, even under another
 * name: malloc for __libc_malloc. GCC gives C++ functions of internal linkage a name without
 * parameters, which could be any overload, so the joint row goes by that shorter name.
 */
static void assign_inlined(struct function_maker *maker, struct debug_function *debug)
{
    struct profile *profile = maker->profile;
    if (debug->function == PROFILE_NONE || debug->overloaded) {
        const char *name = debug->name;
        if (!name)
            name = string_pool_intern(&profile->strings, "[inlined]");
        debug->function =
            intern_named(maker, debug->module, name, debug->mangled, debug->path, false);
        return;
    }
    struct profile_function *function = &profile->functions.items[debug->function];
    if (debug->name && function->name != debug->name && !maker->names.keep_mangled &&
        text_starts_with(function->mangled, "_Z") && !text_starts_with(debug->mangled, "_Z"))
        function->name = function->label = debug->name;
}

void functions_make(struct function_maker *maker)
{
    for (int clones = 0; clones < 2; clones++)
        for (uint32_t i = 0; i < maker->profile->symbols.count; i++)
            assign_symbol(maker, i, clones);
    vector_each (debug, &maker->debug)
        if (debug->inlined)
            assign_inlined(maker, debug);
}
