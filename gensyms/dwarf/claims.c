#include "gensyms/dwarf/claims.h"

#include "common/base/map.h"
#include "gensyms/dwarf/lines.h"
#include "gensyms/dwarf/ranges.h"
#include "gensyms/dwarf/tree.h"

static uint32_t rank_of(const struct debug_file *file, const struct debug_unit *unit)
{
    return file->units.count - 1 - (unit - file->units.items);
}

/* Where the unit's lines are, and perhaps its functions. */
static struct error *infer_ranges(struct debug_unit *unit, bool walk, span_vector *claims)
{
    CLEANUP(debug_lines_free) struct debug_lines lines = {0};
    CLEANUP(debug_tree_free) struct debug_tree tree = {0};
    span_vector everything = {&(struct span){0, UINT64_MAX}, 1, 1};
    uint32_t rank = rank_of(unit->file, unit);
    TRY(debug_lines_read(unit, &everything, &lines));
    if (walk)
        TRY(debug_tree_read(unit, &everything, &tree));
    size_t first = claims->count;
    vector_each (span, &lines.spans) {
        if (claims->count > first && vector_last(claims)->end == span->start)
            vector_last(claims)->end = span->end;
        else
            spans_add(claims, span->start, span->end, rank);
    }
    vector_each (span, &tree.spans)
        spans_add(claims, span->start, span->end, rank);
    return NULL;
}

static void add_address_table(struct debug_file *file, const struct map *by_offset,
                              struct cursor *section, span_vector *claims)
{
    size_t start = section->at;
    uint8_t offset_size;
    struct cursor in = debug_take_table(section, &offset_size);
    unsigned version = cursor_u16(&in);
    uint32_t index = map_get(by_offset, cursor_uint(&in, offset_size), 0);
    size_t width = cursor_u8(&in), segment_width = cursor_u8(&in);
    if (version != 2 || index == MAP_NONE || segment_width || !width ||
        width != file->units.items[index].encoding.address_size)
        return;
    const struct debug_unit *unit = &file->units.items[index];
    cursor_skip(&in, (2 * width - (in.at - start) % (2 * width)) % (2 * width));
    while (cursor_left(&in) >= 2 * width) {
        uint64_t address = cursor_uint(&in, width), size = cursor_uint(&in, width);
        if (!debug_is_discarded(unit, address))
            spans_add(claims, address, address + size, rank_of(file, unit));
    }
}

/* Strict DWARF 2 gives a unit one range, and only .debug_aranges has its other sections. */
static void add_address_tables(struct debug_file *file, const struct map *by_offset,
                               span_vector *claims)
{
    struct cursor section = debug_cursor(&file->sections, DEBUG_ARANGES, 0);
    while (by_offset->count && cursor_left(&section))
        add_address_table(file, by_offset, &section, claims);
}

static void add_stated(const struct debug_claiming *how, span_vector *claims, bool *doubted)
{
    struct debug_file *file = how->file;
    uint64_t budget = file->sections.bytes[DEBUG_RANGES].size + (uint64_t)file->units.count +
                      file->sections.bytes[DEBUG_RNGLISTS].size;
    AUTO_MAP struct map single = {0};
    vector_each (unit, &file->units) {
        struct debug_entry root;
        if (!debug_entry_at((struct debug_ref){unit, unit->root}, &root) ||
            !debug_has_ranges(root.abbrev)) {
            doubted[rank_of(file, unit)] = !unit->partial;
            continue;
        }
        how->damage(how->context, unit,
                    debug_ranges_read(unit, &root, rank_of(file, unit), &budget, claims));
        if (!debug_entry_has(&root, SLOT_RANGES))
            map_intern(&single, unit->offset, 0, unit - file->units.items);
    }
    add_address_tables(file, &single, claims);
}

static int compare_widest_first(const void *a, const void *b)
{
    const struct span *left = a, *right = b;
    return left->start != right->start ? COMPARE(left->start, right->start)
                                       : COMPARE(right->end, left->end);
}

/*
 * Units that share a function state the same start for it. A range that runs on over the start of
 * another unit's says only where its own code begins and ends.
 */
static void doubt_overreach(span_vector *claims, bool *doubted)
{
    vector_sort(claims, compare_widest_first);
    const struct span *furthest = NULL;
    vector_each (claim, claims) {
        if (furthest && claim->start < furthest->end && claim->start > furthest->start &&
            claim->rank != furthest->rank)
            doubted[furthest->rank] = true;
        if (!furthest || claim->end > furthest->end)
            furthest = claim;
    }
}

void debug_claims_read(const struct debug_claiming *how, span_vector *claims)
{
    struct debug_file *file = how->file;
    AUTO_FREE bool *doubted = must_calloc(file->units.count + 1, sizeof *doubted); /* by rank */
    add_stated(how, claims, doubted);
    doubt_overreach(claims, doubted);
    size_t kept = 0;
    vector_each (claim, claims)
        if (!doubted[claim->rank])
            claims->items[kept++] = *claim;
    claims->count = kept;
    vector_each (unit, &file->units)
        if (doubted[rank_of(file, unit)])
            how->damage(how->context, unit, infer_ranges(unit, how->walk, claims));
    /* Where several claim an address, as with a C++ inline function, the linker kept the first. */
    spans_flatten(claims);
}
