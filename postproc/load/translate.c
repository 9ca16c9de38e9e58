#include "postproc/load/translate.h"

#include "postproc/profile/pages.h"

#define SWEEP_BLOCK 128

void translator_free(struct translator *translator)
{
    vector_free(&translator->modules);
    vector_free(&translator->locations);
    vector_free(&translator->stacks);
    vector_free(&translator->timed_locations);
    vector_free(&translator->timed_stacks);
    vector_free(&translator->path);
    vector_free(&translator->sources);
}

void translator_reset(struct translator *translator)
{
    translator->modules.count = translator->locations.count = translator->stacks.count = 0;
    translator->timed_locations.count = translator->timed_stacks.count = 0;
    translator->swept_locations = 0;
    translator->swept_stacks = TRC_STACK_FIRST;
    translator->joins = false;
}

void translator_grow(struct translator *translator, const struct trc_tables *tables)
{
    vector_resize(&translator->modules, tables->modules.count);
    vector_resize(&translator->locations, tables->locations.count);
    vector_resize(&translator->stacks, MAX_OF(tables->stacks.count, (size_t)TRC_STACK_FIRST));
    translator->stacks.items[TRC_STACK_ROOT] =
        (struct translated){TRANSLATED_FOR_GOOD, PROFILE_STACK_ROOT};
    translator->stacks.items[TRC_STACK_CUT] =
        (struct translated){TRANSLATED_FOR_GOOD, PROFILE_STACK_CUT, PROFILE_STACK_CUT};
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
    struct profile *profile = translator->interner->profile;
    size_t known = profile->modules.count;
    *id = intern_module(translator->interner, &tables->modules.items[local],
                        (uint32_t)profile->runs.count - 1);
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
    const struct profile *profile = translator->interner->profile;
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
    if (translator->interner->profile->modules.items[location.module].info.kind == MODULE_GENERATED)
        translated.until = place_in_time(translator, &location, time);
    translated.id = intern_location(translator->interner, &location);
    remember(&translator->locations, &translator->timed_locations, local, translated);
    return translated;
}

void translate_stack_slowly(struct translator *translator, const struct trc_tables *tables,
                            uint32_t stack, uint64_t time, uint32_t pid)
{
    u32_vector *path = &translator->path;
    for (; time >= translator->stacks.items[stack].until;
         stack = tables->stacks.items[stack].parent)
        vector_push(path, stack);
    struct translated translated = translator->stacks.items[stack];
    while (path->count) {
        stack = path->items[--path->count];
        struct translated location =
            translate_location(translator, tables, tables->stacks.items[stack].location, time, pid);
        translated.hash = intern_hash_of_stack(translated.hash, location.id);
        translated.id =
            intern_stack(translator->interner, (struct profile_stack){translated.id, location.id},
                         translated.hash);
        translated.until = MIN_OF(translated.until, location.until);
        remember(&translator->stacks, &translator->timed_stacks, stack, translated);
    }
}

/*
 * Finding something misses the cache twice: for its slot, and then for the item that is there. So
 * the sweeps first guess a block of indexes, with the misses overlapping, and then check each.
 */
static void guess_indexes(const struct hash_table *table, const void *items, size_t item_size,
                          uint32_t *hashes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash_table_prefetch(table, hashes[i]);
    for (size_t i = 0; i < count; i++) {
        struct hash_search search = hash_search(hashes[i]);
        hashes[i] = hash_table_next(table, &search) ? search.index : 0;
        if (items)
            __builtin_prefetch((const char *)items + hashes[i] * item_size);
    }
}

static void sweep_locations(struct translator *translator, const struct trc_tables *tables,
                            size_t first, size_t count)
{
    struct interner *interner = translator->interner;
    struct profile_location block[SWEEP_BLOCK];
    uint32_t hashes[SWEEP_BLOCK];
    for (size_t i = 0; i < count; i++) {
        struct trc_location from = tables->locations.items[first + i];
        block[i] = (struct profile_location){.offset = from.offset, .is_return = from.is_return};
        if (from.mapping != TRC_NO_MAPPING) {
            uint32_t local = tables->mappings.items[from.mapping].module;
            /* Generated code needs a sample's time and process. */
            block[i].module = tables->modules.items[local].kind == MODULE_GENERATED
                                  ? PROFILE_NONE
                                  : translate_module(translator, tables, local, 0);
        }
        hashes[i] = intern_hash_of_location(&block[i]);
    }
    guess_indexes(&interner->locations, interner->profile->locations.items, sizeof *block, hashes,
                  count);
    for (size_t i = 0; i < count; i++) {
        if (block[i].module == PROFILE_NONE)
            continue;
        uint32_t id = intern_location(interner, &block[i]);
        translator->locations.items[first + i] = (struct translated){TRANSLATED_FOR_GOOD, id};
        if (id >= translator->sources.count)
            vector_resize(&translator->sources, (size_t)id + SWEEP_BLOCK);
        uint32_t *source = &translator->sources.items[id];
        translator->joins |= *source < first + i && translator->locations.items[*source].id == id;
        *source = (uint32_t)(first + i);
    }
}

static void sweep_stacks(struct translator *translator, const struct trc_tables *tables,
                         size_t first, size_t count)
{
    struct interner *interner = translator->interner;
    const struct trc_stack *from = tables->stacks.items + first;
    struct translated *stacks = translator->stacks.items;
    const struct translated *locations = translator->locations.items;
    uint32_t guesses[SWEEP_BLOCK];
    for (size_t i = 0; i < count; i++)
        guesses[i] = stacks[first + i].hash =
            intern_hash_of_stack(stacks[from[i].parent].hash, locations[from[i].location].id);
    guess_indexes(&interner->branches, interner->profile->stacks.items,
                  sizeof(struct profile_stack), guesses, count);
    for (size_t i = 0; i < count; i++) {
        struct translated parent = stacks[from[i].parent], location = locations[from[i].location];
        if ((parent.until & location.until) != TRANSLATED_FOR_GOOD)
            continue;
        struct profile_stack stack = {parent.id, location.id};
        struct translated *to = &stacks[first + i];
        to->until = TRANSLATED_FOR_GOOD;
        to->id = intern_same_stack(interner->profile->stacks.items[guesses[i]], stack)
                     ? guesses[i]
                     : intern_stack(interner, stack, to->hash);
    }
}

void translator_sweep(struct translator *translator, const struct trc_tables *tables,
                      size_t locations, size_t stacks)
{
    for (size_t at = translator->swept_locations; at < locations; at += SWEEP_BLOCK)
        sweep_locations(translator, tables, at, MIN_OF(locations - at, SWEEP_BLOCK));
    for (size_t at = translator->swept_stacks; at < stacks; at += SWEEP_BLOCK)
        sweep_stacks(translator, tables, at, MIN_OF(stacks - at, SWEEP_BLOCK));
    translator->swept_locations = MAX_OF(translator->swept_locations, locations);
    translator->swept_stacks = MAX_OF(translator->swept_stacks, stacks);
}
