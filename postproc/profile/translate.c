#include "postproc/profile/translate.h"

#include "postproc/profile/intern.h"
#include "postproc/profile/pages.h"

#define SWEEP_BLOCK 32

void translator_free(struct translator *translator)
{
    vector_free(&translator->modules);
    vector_free(&translator->locations);
    vector_free(&translator->stacks);
    vector_free(&translator->timed_locations);
    vector_free(&translator->timed_stacks);
    vector_free(&translator->path);
}

void translator_reset(struct translator *translator)
{
    translator->modules.count = translator->locations.count = translator->stacks.count = 0;
    translator->timed_locations.count = translator->timed_stacks.count = 0;
    translator->swept_locations = translator->swept_stacks = 0;
}

void translator_grow(struct translator *translator, const struct trc_tables *tables)
{
    vector_resize(&translator->modules, tables->modules.count);
    vector_resize(&translator->locations, tables->locations.count);
    vector_resize(&translator->stacks, MAX_OF(tables->stacks.count, (size_t)TRC_STACK_FIRST));
    translator->stacks.items[TRC_STACK_ROOT] =
        (struct translated){TRANSLATED_FOR_GOOD, PROFILE_STACK_ROOT};
    translator->stacks.items[TRC_STACK_CUT] =
        (struct translated){TRANSLATED_FOR_GOOD, PROFILE_STACK_CUT};
}

void translator_expire(struct translator *translator)
{
    vector_each (location, &translator->timed_locations)
        translator->locations.items[*location].until = 0;
    vector_each (stack, &translator->timed_stacks)
        translator->stacks.items[*stack].until = 0;
    translator->timed_locations.count = translator->timed_stacks.count = 0;
}

static void remember(translated_vector *table, u32_vector *timed, uint32_t at,
                     struct translated translated)
{
    if (translated.until != TRANSLATED_FOR_GOOD && !table->items[at].until)
        vector_push(timed, at);
    table->items[at] = translated;
}

static uint32_t translate_module(struct translator *translator, const struct trc_tables *tables,
                                 uint32_t local, uint32_t pid)
{
    uint32_t *id = &translator->modules.items[local];
    if (*id)
        return *id;
    struct profile *profile = translator->profile;
    size_t known = profile->modules.count;
    *id = intern_module(profile, &tables->modules.items[local], (uint32_t)profile->runs.count - 1);
    struct profile_module *module = &profile->modules.items[*id];
    if (*id == known && module->info.kind == MODULE_GENERATED) {
        module->pid = pid;
        pthread_mutex_lock(&translator->syms->lock);
        syms_stack_open(translator->syms->set, &module->info.identity, &module->syms);
        pthread_mutex_unlock(&translator->syms->lock);
    }
    return *id;
}

/* Sets the location's epoch, and returns the time until which that holds. */
static uint64_t place_in_time(struct translator *translator, struct profile_location *location,
                              uint64_t time)
{
    const struct profile *profile = translator->profile;
    const struct profile_module *module = &profile->modules.items[location->module];
    location->address = location->offset;
    location->time = time;
    uint64_t address = profile_code_address(location), until = SYMS_LATEST;
    if (module->syms.layers.count) {
        pthread_mutex_lock(&translator->syms->lock);
        location->epoch = syms_next_change(&module->syms, address, time);
        pthread_mutex_unlock(&translator->syms->lock);
        until = MIN_OF(until, location->epoch);
    }
    if (profile->pages.count)
        location->epoch ^= pages_digest(profile, location->module, address, time, &until);
    return MAX_OF(until, time + 1);
}

static struct translated translate_location(struct translator *translator,
                                            const struct trc_tables *tables, uint32_t local,
                                            uint64_t time, uint32_t pid)
{
    struct translated translated = translator->locations.items[local];
    if (time < translated.until)
        return translated;
    const struct trc_location *from = &tables->locations.items[local];
    struct profile_location location = {.offset = from->offset, .is_return = from->is_return};
    if (from->mapping != TRC_NO_MAPPING)
        location.module =
            translate_module(translator, tables, tables->mappings.items[from->mapping].module, pid);
    translated.until = TRANSLATED_FOR_GOOD;
    if (translator->profile->modules.items[location.module].info.kind == MODULE_GENERATED)
        translated.until = place_in_time(translator, &location, time);
    translated.id = intern_location(translator->profile, &location);
    remember(&translator->locations, &translator->timed_locations, local, translated);
    return translated;
}

void translate_stack_slowly(struct translator *translator, const struct trc_tables *tables,
                            uint32_t stack, uint64_t time, uint32_t pid)
{
    struct profile *profile = translator->profile;
    u32_vector *path = &translator->path;
    for (; time >= translator->stacks.items[stack].until;
         stack = tables->stacks.items[stack].parent)
        vector_push(path, stack);
    struct translated translated = translator->stacks.items[stack];
    while (path->count) {
        stack = path->items[--path->count];
        struct translated location =
            translate_location(translator, tables, tables->stacks.items[stack].location, time, pid);
        translated.id =
            intern_stack(&profile->indexes->stacks, &profile->stacks, translated.id, location.id);
        translated.until = MIN_OF(translated.until, location.until);
        remember(&translator->stacks, &translator->timed_stacks, stack, translated);
    }
}

/* False for generated code, which needs a sample's time and process. */
static bool prepare_location(struct translator *translator, const struct trc_tables *tables,
                             size_t local, struct profile_location *location)
{
    const struct trc_location *from = &tables->locations.items[local];
    location->offset = from->offset;
    location->is_return = from->is_return;
    location->module = PROFILE_NO_MAPPING;
    if (from->mapping == TRC_NO_MAPPING)
        return true;
    uint32_t module = tables->mappings.items[from->mapping].module;
    if (tables->modules.items[module].kind == MODULE_GENERATED)
        return false;
    location->module = translator->modules.items[module];
    if (!location->module)
        location->module = translate_module(translator, tables, module, 0);
    return true;
}

static void sweep_locations(struct translator *translator, const struct trc_tables *tables)
{
    struct profile *profile = translator->profile;
    struct slots *slots = &profile->indexes->locations;
    struct profile_location location = {0};
    /* Slots are fetched a block ahead of their use, so that the cache misses overlap. */
    struct {
        struct slot key;
        size_t local;
    } block[SWEEP_BLOCK];
    while (translator->swept_locations < tables->locations.count) {
        size_t count = 0, local = translator->swept_locations;
        for (; local < tables->locations.count && count < SWEEP_BLOCK; local++) {
            if (!prepare_location(translator, tables, local, &location))
                continue;
            block[count].key = location_key(&location);
            block[count].local = local;
            slots_prefetch(slots, block[count++].key);
        }
        translator->swept_locations = local;
        for (size_t i = 0; i < count; i++) {
            uint32_t next = (uint32_t)profile->locations.count;
            uint32_t id = slots_intern(slots, block[i].key, next);
            if (id == next && prepare_location(translator, tables, block[i].local, &location))
                vector_push(&profile->locations, location);
            translator->locations.items[block[i].local] =
                (struct translated){TRANSLATED_FOR_GOOD, id};
        }
    }
}

void translator_sweep(struct translator *translator, const struct trc_tables *tables)
{
    sweep_locations(translator, tables);
    struct profile *profile = translator->profile;
    struct translated *stacks = translator->stacks.items;
    const struct translated *locations = translator->locations.items;
    size_t first = MAX_OF(translator->swept_stacks, (size_t)TRC_STACK_FIRST);
    for (size_t i = first; i < tables->stacks.count; i++) {
        struct translated parent = stacks[tables->stacks.items[i].parent];
        struct translated location = locations[tables->stacks.items[i].location];
        if ((parent.until & location.until) == TRANSLATED_FOR_GOOD)
            stacks[i] = (struct translated){
                TRANSLATED_FOR_GOOD,
                intern_stack(&profile->indexes->stacks, &profile->stacks, parent.id, location.id)};
    }
    translator->swept_stacks = tables->stacks.count;
}
