#include "postproc/annotate/asm_view.h"

#include "common/base/text.h"
#include "postproc/annotate/coverage.h"
#include "postproc/annotate/listing.h"
#include "postproc/annotate/skid.h"

static const struct column_spec columns[ASM_COLUMN_COUNT] = {
    [ASM_MODULE] = {"module", NULL, COLUMN_TEXT},
    [ASM_ADDRESS] = {"address", NULL, COLUMN_ADDRESS},
    [ASM_FUNCTION] = {"function", NULL, COLUMN_TEXT},
    [ASM_OFFSET] = {"offset", NULL, COLUMN_INTEGER},
    [ASM_PATH] = {"path", NULL, COLUMN_TEXT},
    [ASM_LINE] = {"line", NULL, COLUMN_INTEGER},
    [ASM_TEXT] = {"text", NULL, COLUMN_TEXT},
    [ASM_INLINES] = {"inlines", NULL, COLUMN_TEXT},
    [ASM_OUTER_PATH] = {"outer_path", NULL, COLUMN_TEXT},
    [ASM_OUTER_LINE] = {"outer_line", NULL, COLUMN_INTEGER},
    [ASM_TARGET] = {"target", NULL, COLUMN_ADDRESS},
    [ASM_LOOP_DEPTH] = {"loop_depth", NULL, COLUMN_INTEGER},
    [ASM_LOOP_HEADER] = {"loop_header", NULL, COLUMN_FLAG},
    [ASM_SKID_AMBIGUOUS] = {"skid_ambiguous", NULL, COLUMN_FLAG},
    [ASM_STARTS_LISTING] = {NULL, NULL, COLUMN_FLAG},
};

/* The aggregate's rows are the instructions of all listings, and then addresses without code. */
struct asm_builder {
    struct listings listings;
    struct table *table;
    struct aggregate *counts;
    u32_vector first_row; /* of each listing */
    struct map bare_rows; /* from a location without code */
    uint64_t skid_events;
    struct buffer text;
};

static void row_of_instruction(void *context, const struct profile *profile, uint32_t location,
                               u32_vector *rows)
{
    (void)profile;
    const struct asm_builder *builder = context;
    struct listing_place place = builder->listings.places[location];
    vector_push(rows, place.listing == PROFILE_NONE
                          ? map_get(&builder->bare_rows, location, 0)
                          : builder->first_row.items[place.listing] + place.instruction);
}

static size_t add_row(struct asm_builder *builder, uint32_t function, uint32_t module,
                      uint32_t counted, uint64_t address)
{
    struct table *table = builder->table;
    size_t row = table_add_row(table, function, aggregate_self(builder->counts, counted),
                               aggregate_total(builder->counts, counted));
    table_set_text(table, row, ASM_MODULE,
                   builder->listings.selection->profile->modules.items[module].name);
    table_set_address(table, row, ASM_ADDRESS, address);
    return row;
}

static void set_place(struct table *table, size_t row, size_t path_column, const char *path,
                      uint32_t line)
{
    table_set_text(table, row, path_column, path);
    if (line)
        table_set_integer(table, row, path_column + 1, line);
}

/* "inner at caller.h:7 < caller at main.c:20": each inlined function, and where it is called. */
static void set_frames(struct asm_builder *builder, size_t row, const struct listing_frames *frames)
{
    const struct listing_frame *chain = frames->chain.items;
    size_t count = frames->chain.count;
    if (!count)
        return;
    set_place(builder->table, row, ASM_PATH, chain[0].path, chain[0].line);
    set_place(builder->table, row, ASM_OUTER_PATH, chain[count - 1].path, chain[count - 1].line);
    builder->text.size = 0;
    for (size_t i = 0; i + 1 < count; i++)
        buffer_printf(&builder->text, "%s%s at %s:%u", i ? " < " : "",
                      chain[i].function ? chain[i].function : "?",
                      chain[i + 1].path ? text_base_name(chain[i + 1].path) : "?",
                      chain[i + 1].line);
    table_set_text(
        builder->table, row, ASM_INLINES,
        string_pool_intern(builder->listings.selection->texts, buffer_text(&builder->text)));
}

static void set_flow(struct asm_builder *builder, size_t row, const struct listing *listing,
                     uint32_t index)
{
    struct table *table = builder->table;
    const struct instruction *instruction = &listing->routine.instructions.items[index];
    uint32_t innermost = listing_loop_of(listing, index);
    const struct loop *loop = innermost == LOOP_NONE ? NULL : &listing->nest.loops.items[innermost];
    if (instruction->has_target)
        table_set_address(table, row, ASM_TARGET, instruction->target);
    table_set_integer(table, row, ASM_LOOP_DEPTH, loop ? loop->depth : 0);
    table_set_flag(table, row, ASM_LOOP_HEADER, loop && loop->header == index);
    bool skidded = false;
    for (size_t event = 0; event < table->event_count; event++)
        skidded |= builder->skid_events >> event & 1 && table_self(table, row)[event].samples;
    table_set_flag(table, row, ASM_SKID_AMBIGUOUS,
                   skidded && flow_graph_origin(&listing->graph, &listing->routine, index) ==
                                  ROUTINE_NONE);
}

static void add_listing(struct asm_builder *builder, uint32_t which)
{
    const struct listing *listing = builder->listings.all.items[which];
    const struct routine *routine = &listing->routine;
    struct table *table = builder->table;
    AUTO_LISTING_FRAMES struct listing_frames frames = {0};
    struct syms_function symbol = {0};
    /* Cold parts lie lower, but are shown last. */
    size_t entry = listing->graph.block_starts.items[listing->graph.entry];
    for (size_t i = 0; i < routine->instructions.count; i++) {
        uint32_t index = (entry + i) % routine->instructions.count;
        uint64_t address = routine->instructions.items[index].address;
        size_t row = add_row(builder, listing->function, listing->module,
                             builder->first_row.items[which] + index, address);
        if ((address < symbol.start || address >= symbol.end) &&
            !syms_find_function(listing->source.syms, address, listing->source.time, &symbol))
            symbol = (struct syms_function){0};
        if (symbol.name) {
            table_set_text(table, row, ASM_FUNCTION,
                           names_exact(&builder->listings.names, symbol.name));
            table_set_integer(table, row, ASM_OFFSET, address - symbol.start);
        }
        builder->text.size = 0;
        listing_append_text(&builder->listings, listing, index, &builder->text);
        table_set_text(table, row, ASM_TEXT,
                       arena_string(&table->arena, buffer_text(&builder->text)));
        listing_find_frames(&builder->listings, listing, index, &frames);
        set_frames(builder, row, &frames);
        set_flow(builder, row, listing, index);
        table_set_flag(table, row, ASM_STARTS_LISTING, i == 0);
    }
}

static int compare_addresses(const void *a, const void *b, void *context)
{
    const struct profile *profile = context;
    const struct profile_location *left = &profile->locations.items[*(const uint32_t *)a];
    const struct profile_location *right = &profile->locations.items[*(const uint32_t *)b];
    return COMPARE(left->address, right->address);
}

/* Samples without code still get rows, so that the counts add up. */
static void add_bare_addresses(struct asm_builder *builder, uint32_t *indexes, size_t count)
{
    const struct profile *profile = builder->listings.selection->profile;
    qsort_r(indexes, count, sizeof *indexes, compare_addresses, (void *)profile);
    for (size_t i = 0; i < count; i++) {
        const struct profile_location *location = &profile->locations.items[indexes[i]];
        const struct profile_symbol *symbol = &profile->symbols.items[location->symbol];
        const struct profile_frame *frame = profile_frames(profile, location);
        size_t row = add_row(builder, location_holder(profile, indexes[i]), location->module,
                             map_get(&builder->bare_rows, indexes[i], 0), location->address);
        table_set_text(builder->table, row, ASM_FUNCTION, symbol->name);
        if (symbol->name)
            table_set_integer(builder->table, row, ASM_OFFSET, location->address - symbol->start);
        set_place(builder->table, row, ASM_PATH, frame->path, frame->line);
        frame += location->frame_count - 1;
        set_place(builder->table, row, ASM_OUTER_PATH, frame->path, frame->line);
        table_set_flag(builder->table, row, ASM_STARTS_LISTING, i == 0);
    }
}

static void count_rows(struct asm_builder *builder)
{
    uint32_t rows = 0;
    vector_each (listing, &builder->listings.all) {
        vector_push(&builder->first_row, rows);
        rows += (*listing)->routine.instructions.count;
    }
    vector_each (location, &builder->listings.without_code)
        *map_at(&builder->bare_rows, *location, 0) = rows++;
    builder->counts = aggregate_new(builder->listings.selection, row_of_instruction, builder);
    aggregate_count_all(builder->counts);
}

static void fill_table(const struct selection *selection, const struct view_settings *settings,
                       const u32_vector *functions, struct table *table)
{
    struct asm_builder builder = {
        .table = table, .skid_events = settings->skid ? skid_event_mask(selection->profile) : 0};
    struct listings *listings = &builder.listings;
    table_add_columns(table, columns, ASM_COLUMN_COUNT);
    listings_build(selection, selection->warnings, functions, listings);
    count_rows(&builder);
    size_t listing = 0, bare = 0;
    vector_each (holder, &listings->holders) {
        while (listing < listings->all.count && listings->all.items[listing]->function == *holder)
            add_listing(&builder, listing++);
        size_t first = bare;
        while (bare < listings->without_code.count &&
               location_holder(selection->profile, listings->without_code.items[bare]) == *holder)
            bare++;
        if (bare > first)
            add_bare_addresses(&builder, &listings->without_code.items[first], bare - first);
    }
    aggregate_free(builder.counts);
    listings_free(listings);
    vector_free(&builder.first_row);
    map_free(&builder.bare_rows);
    buffer_free(&builder.text);
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    AUTO_VECTOR u32_vector functions = {0};
    coverage_choose(selection, settings, COVER_HOLDERS, &functions);
    coverage_keep_top(settings, &functions);
    fill_table(selection, settings, &functions, table);
    coverage_explain_none(selection->profile, settings, &functions, table);
}

const struct view view_asm = {"asm", build, asm_view_print, VIEW_LIMITS_ITSELF, .pages = true};
