#include "postproc/html/page_code.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "postproc/annotate/loop_work.h"
#include "postproc/html/excerpts.h"

#define FUNCTIONS_MAX 2000
#define INSTRUCTIONS_MAX 60000
/* How much a function's total counts beside its self cost, when there is no room for all. */
#define TOTAL_WORTH 0.05

struct writer {
    struct catalog *catalog;
    const struct selection *selection;
    struct listings listings;
    struct warnings reasons; /* why modules have no code */
    struct map paths;
    struct map by_name; /* the profile's functions: by name and module, or also by path */
    struct map last_at; /* by listing and instruction: one of the page's locations there */
    uint32_t *earlier;  /* for each of the page's locations: another at its instruction */
    line_vector lines;
};

static void writer_free(struct writer *writer)
{
    listings_free(&writer->listings);
    warnings_free(&writer->reasons);
    map_free(&writer->paths);
    map_free(&writer->by_name);
    map_free(&writer->last_at);
    free(writer->earlier);
    vector_free(&writer->lines);
}

/* Hottest first. Returns whether any were left out. */
static bool choose_functions(const struct selection *selection, u32_vector *functions)
{
    AUTO(aggregate)
    struct aggregate *counts = aggregate_new(selection, aggregate_by_function, NULL);
    aggregate_count_all(counts);
    AUTO_VECTOR u64_vector order = {0};
    vector_each (row, aggregate_rows(counts)) {
        double worth = 0;
        for (size_t event = 0; event < selection->profile->events.count; event++)
            worth +=
                selection_percent(selection, event, aggregate_self(counts, *row)[event].weight) +
                selection_percent(selection, event, aggregate_total(counts, *row)[event].weight) *
                    TOTAL_WORTH;
        vector_push(&order, map_pair(UINT32_MAX - (uint32_t)MIN_OF(worth * 1e5, 4e9), *row));
    }
    u64_vector_sort_unique(&order);
    for (size_t i = 0; i < MIN_OF(order.count, FUNCTIONS_MAX); i++)
        vector_push(functions, (uint32_t)order.items[i]);
    return order.count > FUNCTIONS_MAX;
}

static struct listing_place place_of(const struct writer *writer, size_t location)
{
    struct catalog_entry entry = writer->catalog->locations.items[location];
    if (entry.side != &writer->catalog->run || entry.index == PROFILE_NONE)
        return (struct listing_place){PROFILE_NONE, PROFILE_NONE};
    return writer->listings.places[entry.index];
}

static uint64_t scope_key(struct writer *writer, uint32_t module, const char *path)
{
    return map_pair(writer->selection->profile->modules.items[module].code,
                    map_intern(&writer->paths, (uintptr_t)path, 0, writer->paths.count));
}

static void build_indexes(struct writer *writer)
{
    const struct catalog *catalog = writer->catalog;
    for (uint32_t index = 0; index < writer->selection->profile->functions.count; index++) {
        const struct profile_function *function =
            &writer->selection->profile->functions.items[index];
        if (!function->name || catalog->run.functions[index] == PROFILE_NONE)
            continue;
        uintptr_t name = (uintptr_t)function->name;
        map_intern(&writer->by_name, name, scope_key(writer, function->module, NULL), index);
        map_intern(&writer->by_name, name, scope_key(writer, function->module, function->path),
                   index);
    }
    writer->earlier = must_calloc(catalog->locations.count, sizeof *writer->earlier);
    for (size_t location = 0; location < catalog->locations.count; location++) {
        struct listing_place place = place_of(writer, location);
        uint32_t *last = map_at(&writer->last_at, place.listing, place.instruction);
        writer->earlier[location] = *last;
        *last = location;
    }
}

/* The profile's function of that name, or PROFILE_NONE when no sample was in it. */
static uint32_t find_inlined(struct writer *writer, const struct listing *listing, const char *name,
                             const char *path)
{
    uint32_t found =
        map_get(&writer->by_name, (uintptr_t)name, scope_key(writer, listing->module, path));
    if (found != MAP_NONE)
        return found;
    return map_get(&writer->by_name, (uintptr_t)name, scope_key(writer, listing->module, NULL));
}

static int64_t page_function(struct writer *writer, uint32_t function)
{
    if (function == PROFILE_NONE)
        return -1;
    return catalog_function(writer->catalog, &writer->catalog->run, function);
}

static char *describe_loop_place(const struct loop_source *source)
{
    if (!source->path || !source->line)
        return must_format("0x%" PRIx64 "-0x%" PRIx64, source->extent.start, source->extent.end);
    if (source->first_line == source->last_line)
        return must_format("%s:%u", text_base_name(source->path), source->line);
    return must_format("%s:%u-%u", text_base_name(source->path), source->first_line,
                       source->last_line);
}

static void append_loop(struct writer *writer, const struct listing *listing,
                        const struct loop *loop, const struct loop_source *source,
                        const struct loop_work *work, uint32_t first, struct json *out)
{
    uint32_t function = listing->function;
    if (source->inlined)
        function = find_inlined(writer, listing, source->function, source->path);
    AUTO_FREE char *place = describe_loop_place(source);
    AUTO_FREE char *caveat = loop_sources_caveat(listing);
    AUTO_FREE char *note =
        must_format("%s%s%s", loop->irreducible ? "irreducible" : "",
                    loop->irreducible && caveat ? "; " : "", caveat ? caveat : "");
    json_object(out, NULL);
    json_integer(out, "fn",
                 page_function(writer, function == PROFILE_NONE ? listing->function : function));
    json_integer(out, "holder", page_function(writer, listing->function));
    json_integer(out, "path", catalog_path(writer->catalog, source->path));
    json_integer(out, "line", function == PROFILE_NONE ? 0 : source->line);
    json_text(out, "where", place);
    json_integer(out, "depth", loop->depth);
    json_integer(out, "parent", loop->parent == LOOP_NONE ? -1 : (int64_t)first + loop->parent);
    json_text(out, "note", note);
    AUTO_ARENA struct arena arena = {0};
    json_text(out, "vector", loop_work_label(work, &arena));
    json_end(out);
}

static uint32_t *append_loops(struct writer *writer, struct json *out)
{
    struct listings *listings = &writer->listings;
    AUTO_VECTOR u32_vector firsts = {0};
    uint32_t count = 0;
    json_array(out, "loops");
    vector_each (listing, &listings->all) {
        const struct loop_nest *nest = &(*listing)->nest;
        AUTO_FREE struct loop_source *sources = loop_sources_find(listings, *listing);
        AUTO_FREE struct work *each = nest->loops.count ? listing_works(*listing) : NULL;
        AUTO_FREE struct loop_work *works = loop_works_find(*listing, sources, each);
        for (size_t i = 0; i < nest->loops.count; i++)
            append_loop(writer, *listing, &nest->loops.items[i], &sources[i], &works[i], count,
                        out);
        vector_push(&firsts, count);
        count += nest->loops.count;
    }
    json_end(out);
    json_text(out, "loopsNote",
              listings->all.count ? "No sample fell in a loop."
                                  : "There is no machine code to find loops in.");

    uint32_t *loop_at = must_calloc(writer->catalog->locations.count, sizeof *loop_at);
    for (size_t location = 0; location < writer->catalog->locations.count; location++) {
        struct listing_place place = place_of(writer, location);
        loop_at[location] = PROFILE_NONE;
        if (place.listing >= firsts.count)
            continue;
        uint32_t loop = listing_loop_of(listings->all.items[place.listing], place.instruction);
        if (loop != LOOP_NONE)
            loop_at[location] = firsts.items[place.listing] + loop;
    }
    return loop_at;
}

static void append_frames(struct writer *writer, const struct listing *listing,
                          const struct listing_frames *frames, struct json *out)
{
    json_array(out, "frames");
    for (size_t i = frames->chain.count; i--;) {
        const struct listing_frame *frame = &frames->chain.items[i];
        uint32_t function = listing->function;
        if (i + 1 < frames->chain.count)
            function = find_inlined(writer, listing, frame->function, frame->path);
        if (function != PROFILE_NONE)
            vector_push(&writer->lines, (struct profile_frame){frame->path, frame->line, function});
        json_integer(out, NULL, page_function(writer, function));
        json_integer(out, NULL, catalog_path(writer->catalog, frame->path));
        json_integer(out, NULL, frame->line);
    }
    json_end(out);
}

/* `first_loop` is the page's number for the first loop of the listing. */
static void append_listing(struct writer *writer, uint32_t which, size_t first_loop,
                           struct json *out)
{
    const struct listing *listing = writer->listings.all.items[which];
    AUTO_LISTING_FRAMES struct listing_frames frames = {0};
    AUTO_BUFFER struct buffer text = {0};
    size_t count = listing->routine.instructions.count;
    size_t entry = listing->graph.block_starts.items[listing->graph.entry];
    json_object(out, NULL);
    json_integer(out, "fn", page_function(writer, listing->function));
    json_array(out, "instructions");
    for (size_t i = 0; i < count; i++) {
        /* Cold parts lie lower, but are shown last. */
        uint32_t index = (entry + i) % count, loop = listing_loop_of(listing, index);
        json_object(out, NULL);
        text.size = 0;
        buffer_printf(&text, "%" PRIx64, listing->routine.instructions.items[index].address);
        json_text(out, "address", buffer_text(&text));
        text.size = 0;
        listing_append_text(&writer->listings, listing, index, &text);
        json_text(out, "text", buffer_text(&text));
        json_integer(out, "loop", loop == LOOP_NONE ? -1 : (int64_t)(first_loop + loop));
        listing_find_frames(&writer->listings, listing, index, &frames);
        append_frames(writer, listing, &frames, out);
        json_array(out, "locations");
        for (uint32_t at = map_get(&writer->last_at, which, index); at != MAP_NONE;
             at = writer->earlier[at])
            json_integer(out, NULL, at);
        json_end(out);
        json_end(out);
    }
    json_end(out);
    json_end(out);
}

static void append_listings(struct writer *writer, struct json *out)
{
    size_t shown = 0, loops = 0;
    json_array(out, "listings");
    for (size_t which = 0; which < writer->listings.all.count && shown < INSTRUCTIONS_MAX;
         which++) {
        append_listing(writer, which, loops, out);
        loops += writer->listings.all.items[which]->nest.loops.count;
        shown += writer->listings.all.items[which]->routine.instructions.count;
    }
    json_end(out);
    json_array(out, "reasons");
    vector_each (reason, &writer->reasons.texts.strings)
        json_text(out, NULL, *reason);
    json_end(out);
}

uint32_t *page_code_append(struct catalog *catalog, const struct view_settings *settings,
                           struct json *header, struct json *code)
{
    CLEANUP(writer_free) struct writer writer = {catalog, catalog->run.selection};
    AUTO_VECTOR u32_vector functions = {0};
    bool left_out = choose_functions(writer.selection, &functions);
    /* A module without code is no cause for a warning here: the page says why in its place. */
    listings_build(writer.selection, &writer.reasons, &functions, &writer.listings);
    build_indexes(&writer);

    json_object(code, NULL);
    append_listings(&writer, code);
    excerpts_append(catalog, settings, &functions, &writer.lines, code);
    json_end(code);
    json_integer(header, "loopFunctions", left_out ? FUNCTIONS_MAX : 0);
    return append_loops(&writer, header);
}
