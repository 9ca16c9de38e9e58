/* Pairs indirect jumps with tables, and believes a table only if it points into the function. */
#include "common/base/map.h"
#include "common/jumps/patterns.h"

enum {
    ENTRIES_MAX = 1 << 16,
    FILLERS_MAX = 256, /* in a row */
    READ_AHEAD = 64,
    CLOSE = 48, /* bytes from a table's address to its jump, when it was not hoisted */
    NO_TABLE = MAP_NONE - 1,
};

/* Bounds the work on code that is made of nothing but these patterns. */
#define STEPS_MAX 20000000

struct search {
    const struct code_image *image;
    const struct machine *machine;
    const struct jump_arch *arch;
    struct outline *outline;
    struct patterns found;
    u64_vector starts;  /* every address that the code mentions, sorted: each ends a table */
    struct map decoded; /* from address and format to a table, or NO_TABLE */
    struct map claimed; /* tables that a jump close to their address uses */
    struct buffer bytes;
    size_t steps;
};

static bool is_inside(const struct outline *outline, uint64_t address)
{
    vector_each (part, &outline->parts)
        if (part->start <= address && address < part->end)
            return true;
    return false;
}

static bool read_entry(struct search *search, uint64_t table, size_t index, unsigned width,
                       uint64_t *entry)
{
    const struct code_image *image = search->image;
    struct buffer *bytes = &search->bytes;
    if ((index + 1) * width > bytes->size)
        image->read(image->context, table + bytes->size, READ_AHEAD, bytes);
    struct cursor in = cursor_over(buffer_bytes(bytes));
    in.big_endian = image->big_endian;
    cursor_seek(&in, index * width);
    *entry = cursor_uint(&in, width);
    return !in.failure;
}

static uint64_t target_of(const struct search *search, const struct table_format *format,
                          uint64_t table, uint64_t entry)
{
    const struct code_image *image = search->image;
    uint64_t origin = format->origin == ORIGIN_TABLE   ? table
                      : format->origin == ORIGIN_LABEL ? format->label
                                                       : image->slide;
    if (format->is_signed)
        entry = signed_bits(entry, 0, 8 * format->width);
    uint64_t target = origin + (entry << format->shift);
    if (search->machine->mode_bit)
        target &= ~(uint64_t)1;
    return image->bits == 32 ? target & UINT32_MAX : target;
}

static bool is_case(const struct search *search, const struct table_format *format, uint64_t target)
{
    const struct code_part *entry = search->outline->parts.items;
    unsigned alignment = search->machine->thumb ? 2 : search->machine->alignment;
    /* A table of function pointers may hold this function. */
    if (target % alignment || target == entry->start || !is_inside(search->outline, target))
        return false;
    return !search->arch->starts_block || format->width >= 4 || format->count ||
           search->arch->starts_block(search->image, target);
}

static uint64_t limit_of(const struct search *search, uint64_t table,
                         const struct table_format *format)
{
    if (format->count)
        return table + (uint64_t)format->count * format->width;
    uint64_t limit = table + ENTRIES_MAX * format->width;
    size_t next = u64_count_at_most(search->starts.items, search->starts.count, table);
    if (next < search->starts.count && !is_inside(search->outline, table))
        limit = MIN_OF(limit, search->starts.items[next]);
    return limit;
}

/*
 * Appends the targets, and returns the count of entries up to the last of them. Cases that cannot
 * happen, and gaps in a table of labels, all hold one value that points elsewhere.
 */
static size_t read_targets(struct search *search, uint64_t table, const struct table_format *format)
{
    struct outline *outline = search->outline;
    bool in_code = is_inside(outline, table), has_filler = false;
    uint64_t limit = limit_of(search, table, format), filler = 0, entry;
    size_t count = 0, cases = 0;
    search->bytes.size = 0;
    for (size_t i = 0; table + (i + 1) * format->width <= limit && i - count <= FILLERS_MAX &&
                       read_entry(search, table, i, format->width, &entry);
         i++) {
        uint64_t target = target_of(search, format, table, entry);
        struct code_part cold;
        search->steps++;
        if (in_code && target >= table && target < table + (i + 1) * format->width)
            break;
        bool inside = is_case(search, format, target);
        if (inside || outline_may_own(search->image, outline, target, &cold)) {
            vector_push(&outline->targets, target);
            cases += inside;
            count = i + 1;
            if (in_code && target > table)
                limit = MIN_OF(limit, target);
        } else if (!format->count && (format->width < 4 || (has_filler && entry != filler))) {
            break;
        } else {
            has_filler = true;
            filler = entry;
        }
    }
    return cases >= 2 ? count : 0;
}

static uint32_t add_table(struct outline *outline, struct code_range extent, size_t first_target,
                          bool is_code)
{
    if (extent.start == extent.end) {
        outline->targets.count = first_target;
        return NO_TABLE;
    }
    vector_push(
        &outline->tables,
        (struct jump_table){extent, first_target, outline->targets.count - first_target, is_code});
    return outline->tables.count - 1;
}

static uint32_t table_at(struct search *search, uint64_t address, const struct table_format *format)
{
    uint64_t kind = format->label << 8 | format->origin << 4 | format->width;
    uint32_t table = map_get(&search->decoded, address, kind);
    if (table == MAP_NONE) {
        size_t first = search->outline->targets.count;
        size_t size = read_targets(search, address, format) * format->width;
        table =
            add_table(search->outline, (struct code_range){address, address + size}, first, false);
        *map_at(&search->decoded, address, kind) = table;
    }
    return table;
}

static uint32_t table_of_branches(struct search *search, uint64_t address)
{
    struct outline *outline = search->outline;
    size_t first = outline->targets.count, count = 0;
    search->bytes.size = 0;
    for (uint64_t word;
         read_entry(search, address, count, 4, &word) && is_inside(outline, address + 4 * count);) {
        /* The last case may follow in place of a branch to it. */
        vector_push(&outline->targets, address + 4 * count++);
        search->steps++;
        if (word >> 24 != 0xea)
            break;
    }
    return add_table(outline, (struct code_range){address, address + 4 * count}, first, true);
}

static bool is_close(const struct table_address *address, const struct table_jump *jump)
{
    return jump->at - address->at <= CLOSE;
}

static bool in_register(const struct table_address *address, const struct table_jump *jump)
{
    return jump->registers >> address->reg & 1;
}

/* How likely it is that the jump uses this address; 0 when it cannot. */
static unsigned fitness(const struct search *search, const struct table_address *address,
                        const struct table_jump *jump, const struct table_format *format,
                        bool hoisted)
{
    bool matches = in_register(address, jump);
    if (!hoisted)
        return is_close(address, jump) && (matches || !jump->registers);
    if (format->origin == ORIGIN_ABSOLUTE)
        return 1 + matches;
    bool unused = map_get(&search->claimed, address->address, 0) == MAP_NONE;
    /* Narrow entries prove too little to be tried on a table that another register holds. */
    if (!jump->registers || (!matches && (!unused || format->width < 4)))
        return 0;
    return 1 + matches + 2 * unused;
}

static const struct table_address *best_address(struct search *search,
                                                const struct table_jump *jump,
                                                const struct table_format *format, bool hoisted)
{
    const struct table_address *best = NULL;
    unsigned best_fitness = 0;
    vector_each (address, &search->found.addresses) {
        unsigned fit = fitness(search, address, jump, format, hoisted);
        if (++search->steps > STEPS_MAX)
            break;
        /* Among equals the nearest before the jump wins; differences wrap for those after it. */
        if (!fit || fit < best_fitness ||
            (fit == best_fitness && jump->at - address->at > jump->at - best->at) ||
            table_at(search, address->address, format) == NO_TABLE)
            continue;
        best = address;
        best_fitness = fit;
    }
    return best;
}

static bool link_with(struct search *search, const struct table_jump *jump,
                      const struct table_format *format, bool hoisted)
{
    struct table_address given = {.at = jump->at, .address = jump->table};
    const struct table_address *address =
        jump->table ? &given : best_address(search, jump, format, hoisted);
    if (!address)
        return false;
    uint32_t table = jump->to_branches ? table_of_branches(search, address->address)
                                       : table_at(search, address->address, format);
    if (table == NO_TABLE)
        return false;
    struct outline *outline = search->outline;
    vector_push(&outline->links,
                (struct jump_link){jump->at, table, hoisted && !in_register(address, jump)});
    if (address->pointer)
        vector_push(&outline->pointers,
                    (struct code_range){address->pointer, address->pointer + 8});
    if (!hoisted)
        *map_at(&search->claimed, address->address, 0) = table;
    return true;
}

static void link_jumps(struct search *search)
{
    AUTO_MAP struct map linked = {0};
    for (int hoisted = 0; hoisted < 2; hoisted++) {
        vector_each (jump, &search->found.jumps) {
            if (map_get(&linked, jump->at, 0) != MAP_NONE || search->steps > STEPS_MAX)
                continue;
            bool done = link_with(search, jump, &jump->formats[0], hoisted);
            for (size_t i = 1; !done && i < COUNT_OF(jump->formats) && jump->formats[i].width; i++)
                done = link_with(search, jump, &jump->formats[i], hoisted);
            if (done)
                *map_at(&linked, jump->at, 0) = 0;
        }
    }
}

/* Trying an address leaves a table behind even when another address then fits better. */
static void drop_unlinked(struct outline *outline)
{
    AUTO_VECTOR VECTOR(struct jump_table) all = {outline->tables.items, outline->tables.count};
    AUTO_MAP struct map kept = {0};
    memset(&outline->tables, 0, sizeof outline->tables);
    vector_each (link, &outline->links) {
        uint32_t index = map_intern(&kept, link->table, 0, outline->tables.count);
        if (index == outline->tables.count)
            vector_push(&outline->tables, all.items[link->table]);
        link->table = index;
    }
}

void outline_find_tables(const struct code_image *image, struct outline *outline)
{
    outline->tables.count = outline->targets.count = outline->links.count = 0;
    outline->pointers.count = 0;
    struct search search = {image, machine_of(image->machine), jump_arch_of(image), outline};
    if (!search.arch->scan)
        return;
    vector_each (part, &outline->parts) {
        struct scan scan = scan_part(image, *part, &search.bytes);
        search.arch->scan(&scan, &search.found);
    }
    if (search.found.jumps.count) {
        vector_each (address, &search.found.addresses)
            vector_push(&search.starts, address->address);
        vector_each (jump, &search.found.jumps)
            vector_push(&search.starts, jump->table);
        u64_vector_sort_unique(&search.starts);
        link_jumps(&search);
        drop_unlinked(outline);
    }
    vector_free(&search.found.addresses);
    vector_free(&search.found.jumps);
    vector_free(&search.starts);
    map_free(&search.decoded);
    map_free(&search.claimed);
    buffer_free(&search.bytes);
}
