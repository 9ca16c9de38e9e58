#include "postproc/annotate/listing.h"

#include "postproc/code/discover.h"
#include "postproc/profile/pages.h"

/* Listings are found by the blocks of addresses that they touch. */
enum {
    BLOCK_BITS = 10
};

typedef VECTOR(u32_vector) list_vector;

struct builder {
    struct listings *listings;
    const struct profile *profile;
    struct warnings *warnings;
    list_vector by_symbol;  /* sampled locations */
    list_vector by_holder;  /* likewise */
    struct map cold_lists;  /* from module and owner to an index into `lists` of symbols */
    struct map block_lists; /* from module and block to an index into `lists` of listings */
    list_vector lists;
    struct map opened; /* modules whose disassembler has been asked for */
    bool *tried;       /* for each location */
};

static void list_vector_free(list_vector *lists)
{
    vector_each (list, lists)
        vector_free(list);
    vector_free(lists);
}

static void add_to_list(struct builder *builder, struct map *map, uint64_t a, uint64_t b,
                        uint32_t value)
{
    uint32_t list = map_intern(map, a, b, builder->lists.count);
    vector_resize(&builder->lists, MAX_OF(builder->lists.count, (size_t)list + 1));
    vector_push(&builder->lists.items[list], value);
}

static u32_vector list_at(const struct builder *builder, const struct map *map, uint64_t a,
                          uint64_t b)
{
    uint32_t list = map_get(map, a, b);
    return list < builder->lists.count ? builder->lists.items[list] : (u32_vector){0};
}

/* A kernel has other addresses in each boot, so only files share listings between modules. */
static uint32_t address_space(const struct profile *profile, uint32_t module)
{
    const struct profile_module *it = &profile->modules.items[module];
    return module_is_addressed(it->info.kind) ? module : it->code;
}

static size_t read_pages(const struct code_source *source, uint64_t address, size_t size,
                         struct buffer *out)
{
    const struct profile *profile = source->context;
    uint32_t module = source->context_index;
    const struct trc_page *page = profile_find_page(profile, module, address, source->time);
    /* A function's other pages may have been saved only later. */
    if (!page)
        page = profile_find_page(profile, module, address, SYMS_LATEST);
    if (!page)
        return 0;
    size = MIN_OF(size, page->bytes.size - (address - page->address));
    buffer_append(out, page->bytes.data + (address - page->address), size);
    return size;
}

/* What the trace does not say of the machine, a snapshot may. */
static struct module_info describe_module(const struct profile_module *module)
{
    struct module_info info = module->info;
    info.machine = module->machine;
    for (size_t i = 0; !info.bits && i < module->syms.layers.count; i++) {
        const struct syms_header *header = syms_layer_header(module->syms.layers.items[i].layer);
        info.bits = header->module.bits;
        info.big_endian = header->module.big_endian;
    }
    return info;
}

static struct disassembler *disassembler_of(struct builder *builder, uint32_t index)
{
    const struct profile_module *module = &builder->profile->modules.items[index];
    struct disassembler **slot = &builder->listings->disassemblers.items[index];
    if (map_get(&builder->opened, index, 0) == MAP_NONE) {
        *map_at(&builder->opened, index, 0) = 0;
        struct module_info info = describe_module(module);
        AUTO(error) struct error *error = disassembler_open(&info, slot);
        if (error)
            warnings_add(builder->warnings, "%s: %s", module->name, error->message);
    }
    return *slot;
}

static bool is_generated(const struct profile *profile, const struct profile_location *location)
{
    return profile->modules.items[location->module].info.kind == MODULE_GENERATED;
}

/* Such a sample would split the instructions of the version that it was not taken in. */
static bool is_in_doubt(const struct profile *profile, const struct profile_location *location)
{
    uint64_t address = profile_code_address(location);
    struct syms_code announced;
    return is_generated(profile, location) &&
           pages_in_doubt(profile, location->module, address, location->time) &&
           !syms_find_code(&profile->modules.items[location->module].syms, address, location->time,
                           &announced);
}

static struct code_source source_at(struct builder *builder,
                                    const struct profile_location *location)
{
    const struct profile *profile = builder->profile;
    const struct profile_module *module = &profile->modules.items[location->module];
    return (struct code_source){
        .module = describe_module(module),
        .syms = &module->syms,
        .disassembler = disassembler_of(builder, location->module),
        .time = is_generated(profile, location) ? location->time : SYMS_LATEST,
        .read_pages = read_pages,
        .context = profile,
        .context_index = location->module,
    };
}

static const struct trc_page *page_of(const struct profile *profile,
                                      const struct profile_location *location, uint64_t time)
{
    return profile_find_page(profile, location->module, profile_code_address(location), time);
}

/* Whether the generated code at a location is the one that was listed at its address. */
static bool is_same_version(struct builder *builder, struct listing *listing, uint32_t index,
                            uint64_t time)
{
    const struct profile *profile = builder->profile;
    const struct profile_location *location = &profile->locations.items[index];
    if (!listing->routine.guessed && location_holder(profile, index) != listing->function)
        return false;
    uint32_t *same =
        map_at(&listing->verified, location->symbol, (uintptr_t)page_of(profile, location, time));
    if (*same == MAP_NONE) {
        struct code_source source = source_at(builder, location);
        source.time = time;
        *same = routine_matches(&listing->routine, &source);
    }
    return *same;
}

static struct listing_place find_place_at(struct builder *builder, uint32_t index, uint64_t time,
                                          bool at_start)
{
    const struct profile *profile = builder->profile;
    const struct profile_location *location = &profile->locations.items[index];
    uint64_t address = profile_code_address(location);
    u32_vector near = list_at(builder, &builder->block_lists,
                              address_space(profile, location->module), address >> BLOCK_BITS);
    for (size_t i = 0; location->has_address && i < near.count; i++) {
        struct listing *listing = builder->listings->all.items[near.items[i]];
        uint32_t instruction = routine_find(&listing->routine, address);
        if (instruction != ROUTINE_NONE &&
            (!at_start || listing->routine.instructions.items[instruction].address == address) &&
            (!listing->routine.guessed || profile->symbols.items[location->symbol].guessed) &&
            (!is_generated(profile, location) || is_same_version(builder, listing, index, time)))
            return (struct listing_place){near.items[i], instruction};
    }
    return (struct listing_place){PROFILE_NONE, PROFILE_NONE};
}

/* A sample in doubt goes to the version that has an instruction at its address. */
static struct listing_place find_place(struct builder *builder, uint32_t index)
{
    const struct profile *profile = builder->profile;
    const struct profile_location *location = &profile->locations.items[index];
    bool in_doubt = is_in_doubt(profile, location);
    bool at_start = in_doubt && !location->is_return;
    struct listing_place place = find_place_at(builder, index, location->time, at_start);
    if (!in_doubt || place.listing != PROFILE_NONE)
        return place;
    return find_place_at(builder, index, page_of(profile, location, location->time)->time - 1,
                         at_start);
}

/* The sampled addresses of the location's symbol that saw the same code and are still unlisted. */
static void take_anchors(struct builder *builder, const struct profile_location *first,
                         u64_vector *anchors)
{
    const struct profile *profile = builder->profile;
    vector_each (index, &builder->by_symbol.items[first->symbol]) {
        const struct profile_location *location = &profile->locations.items[*index];
        if (builder->tried[*index] ||
            page_of(profile, location, location->time) != page_of(profile, location, first->time) ||
            find_place(builder, *index).listing != PROFILE_NONE)
            continue;
        builder->tried[*index] = true;
        vector_push(anchors, location->address);
    }
    u64_vector_sort_unique(anchors);
}

static void add_known_parts(struct builder *builder, struct listing *listing, uint64_t address)
{
    struct code_image image = code_source_image(&listing->source);
    struct outline *outline = &listing->routine.outline;
    struct code_part part;
    if (!code_source_find(&listing->source, address, &part))
        return;
    outline_add_part(outline, outline_owner(&image, part));
    outline_add_part(outline, part);
    /* Cold parts that only exceptions reach are known by their samples. */
    u32_vector cold =
        list_at(builder, &builder->cold_lists, address_space(builder->profile, listing->module),
                outline->parts.items[0].start);
    vector_each (symbol, &cold)
        if (code_source_find(&listing->source, builder->profile->symbols.items[*symbol].start,
                             &part))
            outline_add_part(outline, part);
}

static void listing_free(struct listing *listing)
{
    routine_free(&listing->routine);
    flow_graph_free(&listing->graph);
    loop_nest_free(&listing->nest);
    map_free(&listing->verified);
    free(listing);
}
DEFINE_AUTO(listing, listing_free)

static void add_listing(struct builder *builder, uint32_t index)
{
    const struct profile *profile = builder->profile;
    const struct profile_location *location = &profile->locations.items[index];
    AUTO_VECTOR u64_vector anchors = {0};
    take_anchors(builder, location, &anchors);
    if (!location->has_address || location->module == PROFILE_NO_MAPPING ||
        !disassembler_of(builder, location->module))
        return;
    AUTO(listing) struct listing *listing = must_calloc(1, sizeof *listing);
    listing->function = location_holder(profile, index);
    listing->module = location->module;
    listing->source = source_at(builder, location);
    if (profile->symbols.items[location->symbol].guessed) {
        discover_parts(&listing->routine, &listing->source, &anchors);
    } else {
        add_known_parts(builder, listing, profile_code_address(location));
        /* A compiler's code decodes from its start, and a kernel patches itself after the build. */
        if (!is_generated(profile, location))
            anchors.count = 0;
    }
    if (listing->routine.outline.parts.count)
        routine_decode(&listing->routine, &listing->source, &anchors);
    if (!listing->routine.instructions.count)
        return;
    flow_graph_build(&listing->routine, &listing->graph);
    loop_nest_build(&listing->graph, &listing->nest);
    vector_each (run, &listing->routine.runs)
        for (uint64_t block = run->start >> BLOCK_BITS; block <= (run->end - 1) >> BLOCK_BITS;
             block++)
            add_to_list(builder, &builder->block_lists, address_space(profile, listing->module),
                        block, builder->listings->all.count);
    vector_push(&builder->listings->all, TAKE(listing));
}

static void row_of_location(void *context, const struct profile *profile, uint32_t location,
                            u32_vector *rows)
{
    (void)context, (void)profile;
    vector_push(rows, location);
}

struct aggregate *location_aggregate(const struct selection *selection)
{
    struct aggregate *aggregate = aggregate_new(selection, row_of_location, NULL);
    aggregate_count_all(aggregate);
    return aggregate;
}

static void index_locations(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    vector_reserve(&builder->by_symbol, 1);
    vector_reserve(&builder->by_holder, 1);
    vector_reserve(&builder->lists, 1);
    vector_resize(&builder->by_symbol, profile->symbols.count);
    vector_resize(&builder->by_holder, profile->functions.count);
    vector_each (index, aggregate_rows(builder->listings->by_location)) {
        builder->tried[*index] = is_in_doubt(profile, &profile->locations.items[*index]);
        vector_push(&builder->by_symbol.items[profile->locations.items[*index].symbol], *index);
        vector_push(&builder->by_holder.items[location_holder(profile, *index)], *index);
    }
    vector_each (symbol, &profile->symbols)
        if (symbol->owner)
            add_to_list(builder, &builder->cold_lists, address_space(profile, symbol->module),
                        symbol->owner, symbol - profile->symbols.items);
}

/* Each holder comes where the first function that it holds was asked for. */
static void choose_holders(struct builder *builder, const u32_vector *functions)
{
    const struct profile *profile = builder->profile;
    AUTO_FREE uint32_t *position = must_calloc(profile->functions.count, sizeof *position);
    for (size_t i = functions->count; i-- > 0;)
        position[functions->items[i]] = i + 1;
    AUTO_VECTOR u64_vector order = {0};
    for (uint32_t holder = 0; holder < profile->functions.count; holder++) {
        uint32_t first = PROFILE_NONE;
        vector_each (index, &builder->by_holder.items[holder]) {
            const struct profile_location *location = &profile->locations.items[*index];
            for (uint32_t i = 0; i < location->frame_count; i++)
                first = MIN_OF(first, position[profile_frames(profile, location)[i].function] - 1);
        }
        if (first != PROFILE_NONE)
            vector_push(&order, map_pair(position[holder] ? position[holder] - 1 : first, holder));
    }
    u64_vector_sort_unique(&order);
    vector_each (entry, &order)
        vector_push(&builder->listings->holders, (uint32_t)*entry);
}

static const char *why_no_code(const struct profile *profile, const struct profile_module *module)
{
    if (profile->runs.items[module->run].facts.flags & TRC_RUN_NO_CODE)
        return "the trace was recorded with --no-code";
    switch (module->info.kind) {
    case MODULE_GENERATED:
        return "the trace does not hold these pages of generated code";
    case MODULE_INTERPRETED:
        return "it is interpreted; see --view source";
    case MODULE_KERNEL:
        return "the snapshot holds none; run gensyms -t TRACE -k VMLINUX";
    case MODULE_KMOD:
        return "the snapshot holds none; give the folder of the .ko file with -S";
    default:
        return module->syms.layers.count
                   ? "the snapshot holds none; run gensyms -t TRACE without --no-code where the "
                     "file is, or give its folder with -S"
                   : "no snapshot has this module; run gensyms -t TRACE";
    }
}

static void place_locations(struct builder *builder)
{
    struct listings *listings = builder->listings;
    const struct profile *profile = builder->profile;
    listings->places = must_calloc(profile->locations.count, sizeof *listings->places);
    for (uint32_t index = 0; index < profile->locations.count; index++)
        listings->places[index] = find_place(builder, index);
    AUTO_MAP struct map warned = {0};
    vector_each (holder, &listings->holders) {
        vector_each (index, &builder->by_holder.items[*holder]) {
            if (listings->places[*index].listing != PROFILE_NONE)
                continue;
            vector_push(&listings->without_code, *index);
            const struct profile_location *location = &profile->locations.items[*index];
            const struct profile_module *module = &profile->modules.items[location->module];
            bool undecodable =
                location->has_address && !listings->disassemblers.items[location->module];
            if (location->module != PROFILE_NO_MAPPING && !undecodable &&
                map_intern(&warned, location->module, 0, *index) == *index)
                warnings_add(builder->warnings, "%s: some samples have no machine code to show: %s",
                             module->name,
                             is_in_doubt(profile, location)
                                 ? "they were taken while it was being rewritten"
                                 : why_no_code(profile, module));
        }
    }
}

void listings_build(const struct selection *selection, struct warnings *warnings,
                    const u32_vector *functions, struct listings *listings)
{
    const struct profile *profile = selection->profile;
    *listings = (struct listings){
        .selection = selection,
        .by_location = location_aggregate(selection),
        .names = {.pool = selection->texts,
                  .known = &selection->profile->strings,
                  .keep_mangled = selection->profile->naming.no_demangle},
    };
    vector_resize(&listings->disassemblers, profile->modules.count);
    struct builder builder = {listings, profile, warnings,
                              .tried = must_calloc(profile->locations.count, sizeof(bool))};
    index_locations(&builder);
    choose_holders(&builder, functions);
    vector_each (holder, &listings->holders)
        vector_each (index, &builder.by_holder.items[*holder])
            if (!builder.tried[*index] && find_place(&builder, *index).listing == PROFILE_NONE)
                add_listing(&builder, *index);
    place_locations(&builder);
    list_vector_free(&builder.by_symbol);
    list_vector_free(&builder.by_holder);
    list_vector_free(&builder.lists);
    map_free(&builder.cold_lists);
    map_free(&builder.block_lists);
    map_free(&builder.opened);
    free(builder.tried);
}

void listings_free(struct listings *listings)
{
    vector_each (listing, &listings->all)
        listing_free(*listing);
    vector_each (disassembler, &listings->disassemblers)
        disassembler_free(*disassembler);
    vector_free(&listings->all);
    vector_free(&listings->disassemblers);
    vector_free(&listings->holders);
    vector_free(&listings->without_code);
    free(listings->places);
    if (listings->by_location)
        aggregate_free(listings->by_location);
    names_free(&listings->names);
}
