#include "postproc/load/translate.h"

#include "postproc/profile/pages.h"

#define SWEEP_BLOCK 64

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
        translated.id =
            intern_stack(translator->interner, (struct profile_stack){translated.id, location.id});
        translated.until = MIN_OF(translated.until, location.until);
        remember(&translator->stacks, &translator->timed_stacks, stack, translated);
    }
}

static void sweep_locations(struct translator *translator, const struct trc_tables *tables,
                            size_t end)
{
    for (; translator->swept_locations < end; translator->swept_locations++) {
        uint32_t local = (uint32_t)translator->swept_locations;
        uint32_t mapping = tables->locations.items[local].mapping;
        /* Generated code needs a sample's time and process. */
        if (mapping == TRC_NO_MAPPING ||
            tables->modules.items[tables->mappings.items[mapping].module].kind != MODULE_GENERATED)
            translate_location(translator, tables, local, 0, 0);
    }
}

/* It is wrong where the parent is not yet translated, which only wastes a prefetch. */
static struct profile_stack in_profile(const struct translator *translator, struct trc_stack stack)
{
    return (struct profile_stack){translator->stacks.items[stack.parent].id,
                                  translator->locations.items[stack.location].id};
}

/* Finding a stack misses the cache twice: for its slot, and then for the stack that is there. */
static void prefetch_stacks(const struct translator *translator, const struct trc_stack *stacks,
                            size_t count)
{
    const struct interner *interner = translator->interner;
    uint32_t hashes[SWEEP_BLOCK];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = intern_hash_of_stack(in_profile(translator, stacks[i]));
        hash_table_prefetch(&interner->branches, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        struct hash_search search = hash_search(hashes[i]);
        if (hash_table_next(&interner->branches, &search))
            __builtin_prefetch(&interner->profile->stacks.items[search.index]);
    }
}

void translator_sweep(struct translator *translator, const struct trc_tables *tables,
                      size_t locations, size_t stacks)
{
    sweep_locations(translator, tables, locations);
    size_t first = MAX_OF(translator->swept_stacks, (size_t)TRC_STACK_FIRST);
    for (size_t i = first; i < stacks; i++) {
        struct trc_stack stack = tables->stacks.items[i];
        if ((i - first) % SWEEP_BLOCK == 0 && stack.parent != TRC_STACK_ROOT)
            prefetch_stacks(translator, &tables->stacks.items[i], MIN_OF(stacks - i, SWEEP_BLOCK));
        if ((translator->stacks.items[stack.parent].until &
             translator->locations.items[stack.location].until) == TRANSLATED_FOR_GOOD)
            translator->stacks.items[i] = (struct translated){
                TRANSLATED_FOR_GOOD,
                intern_stack(translator->interner, in_profile(translator, stack))};
    }
    translator->swept_stacks = MAX_OF(first, stacks);
}
