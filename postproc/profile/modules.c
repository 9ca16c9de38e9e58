/* The half of resolve.h that is about modules. */
#include "common/base/hash.h"
#include "common/base/text.h"
#include "postproc/profile/resolve.h"

/* Generated code counts as one module however many processes made some. */
static bool goes_by_path(const struct module_info *info)
{
    return info->identity.tag == IDENTITY_GENERATED || info->kind == MODULE_GENERATED ||
           !info->identity.size;
}

static bool same_code(const struct module_info *a, const struct module_info *b)
{
    if (a->kind != b->kind || goes_by_path(a) != goes_by_path(b))
        return false;
    return goes_by_path(a) ? text_equal(a->path, b->path)
                           : identity_same_code(&a->identity, &b->identity);
}

static uint32_t first_with_code(const struct profile *profile, struct map *seen, uint32_t module)
{
    const struct module_info *info = &profile->modules.items[module].info;
    uint64_t key = goes_by_path(info)
                       ? hash_bytes(info->path, strlen(info->path), info->kind)
                       : hash_bytes(info->identity.bytes, info->identity.size, info->kind);
    for (uint64_t attempt = 0;; attempt++) {
        uint32_t first = map_intern(seen, key, attempt, module);
        if (same_code(&profile->modules.items[first].info, info))
            return first;
    }
}

static void open_layers(struct profile *profile, struct profile_module *module)
{
    syms_stack_free(&module->syms);
    syms_stack_open(profile->syms, &module->info.identity, &module->syms);
    module->machine = module->info.machine;
    vector_each (entry, &module->syms.layers) {
        const struct syms_header *header = syms_layer_header(entry->layer);
        if (!module->machine)
            module->machine = header->module.machine;
    }
}

/* Libraries of one name in different folders of one run are different libraries. */
static bool is_other_build(const struct profile_module *a, const struct profile_module *b)
{
    return a->code != b->code && (a->info.kind == MODULE_USER || a->run != b->run ||
                                  text_equal(a->info.path, b->info.path));
}

static void name_builds(struct profile *profile)
{
    AUTO_MAP struct map firsts = {0}, varied = {0}, marks = {0};
    struct profile_module *modules = profile->modules.items;
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        uintptr_t name = (uintptr_t)modules[i].plain_name;
        if (!goes_by_path(&modules[i].info) &&
            modules[i].info.identity.tag != IDENTITY_UNVERIFIED &&
            is_other_build(&modules[map_intern(&firsts, name, 0, i)], &modules[i]))
            map_intern(&varied, name, 0, 0);
    }
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        const struct identity *identity = &modules[modules[i].code].info.identity;
        uintptr_t name = (uintptr_t)modules[i].plain_name;
        if (goes_by_path(&modules[i].info) || map_get(&varied, name, 0) == MAP_NONE)
            continue;
        uint32_t mark =
            (uint32_t)identity->bytes[0] << 16 | identity->bytes[1] << 8 | identity->bytes[2];
        AUTO_BUFFER struct buffer text = {0};
        buffer_printf(&text, "%s@%06x", modules[i].plain_name, mark);
        for (uint32_t clash = 0;
             map_intern(&marks, name, map_pair(mark, clash), modules[i].code) != modules[i].code;
             clash++)
            buffer_put_u8(&text, '+');
        modules[i].name = string_pool_intern(&profile->strings, buffer_text(&text));
    }
}

void resolve_modules(struct profile *profile)
{
    AUTO_MAP struct map seen = {0};
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        struct profile_module *module = &profile->modules.items[i];
        if (!module->info.path || !*module->info.path)
            module->info.path = "[unknown]";
        const char *name = text_base_name(module->info.path);
        module->name = module->plain_name =
            string_pool_intern(&profile->strings, *name ? name : module->info.path);
        module->code = first_with_code(profile, &seen, i);
        if (i != PROFILE_NO_MAPPING)
            open_layers(profile, module);
    }
    name_builds(profile);
}

void resolve_modules_of_layers(struct interner *interner)
{
    struct profile *profile = interner->profile;
    AUTO_MAP struct map used = {0};
    size_t layers = syms_set_layer_count(profile->syms), opened = PROFILE_NO_MAPPING + 1;
    for (size_t i = 0; i < layers; i++) {
        for (; opened < profile->modules.count; opened++) {
            open_layers(profile, &profile->modules.items[opened]);
            vector_each (entry, &profile->modules.items[opened].syms.layers)
                *map_at(&used, (uintptr_t)entry->layer, 0) = 1;
        }
        const struct syms_layer *layer = syms_set_layer(profile->syms, i);
        if (map_get(&used, (uintptr_t)layer, 0) == MAP_NONE)
            intern_module(interner, &syms_layer_header(layer)->module, PROFILE_NONE);
    }
    resolve_modules(profile);
}

struct module_info resolve_segments(const struct profile_module *module)
{
    struct module_info info = module->info;
    vector_each (entry, &module->syms.layers) {
        if (info.segment_count)
            break;
        const struct module_info *known = &syms_layer_header(entry->layer)->module;
        info.segments = known->segments;
        info.segment_count = known->segment_count;
    }
    return info;
}
