#include "gensyms/dwarf/unit.h"

#include "common/base/map.h"

struct cursor debug_unit_cursor(const struct debug_unit *unit, size_t offset)
{
    struct cursor in = debug_cursor(&unit->file->sections, DEBUG_INFO, MIN_OF(offset, unit->end));
    in.size = unit->end;
    return in;
}

void debug_entry_read(const struct debug_unit *unit, struct cursor *in,
                      const struct debug_abbrev *abbrev, struct debug_entry *entry)
{
    entry->abbrev = abbrev;
    for (size_t i = 0; i < abbrev->step_count; i++) {
        const struct debug_step *step = &abbrev->steps[i];
        if (step->skip)
            cursor_skip(in, step->skip);
        entry->values[step->slot] = step->form == DW_FORM_implicit_const
                                        ? (struct debug_value){step->form, step->constant}
                                        : debug_value_read(in, step->form, unit->encoding);
    }
    cursor_skip(in, abbrev->tail);
}

bool debug_entry_at(struct debug_ref ref, struct debug_entry *entry)
{
    if (!ref.unit)
        return false;
    struct cursor in = debug_unit_cursor(ref.unit, ref.offset);
    const struct debug_abbrev *abbrev = debug_entry_start(ref.unit, &in);
    if (abbrev)
        debug_entry_read(ref.unit, &in, abbrev, entry);
    return abbrev && !in.failure;
}

static bool read_indexed(const struct debug_sections *sections, enum debug_section which,
                         uint64_t base, uint64_t index, unsigned width, uint64_t *value)
{
    struct cursor in = debug_cursor(sections, which, base);
    cursor_skip(&in, MIN_OF(index, UINT32_MAX) * width);
    *value = cursor_uint(&in, width);
    return !in.failure;
}

const char *debug_value_string(const struct debug_unit *unit, const struct debug_value *value)
{
    const struct debug_file *file = unit->file;
    uint64_t offset;
    switch (value->form) {
    case DW_FORM_string:
        return (const char *)value->data;
    case DW_FORM_strp:
        return debug_string_at(&file->sections, DEBUG_STR, value->number);
    case DW_FORM_line_strp:
        return debug_string_at(&file->sections, DEBUG_LINE_STR, value->number);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        return file->alt ? debug_string_at(&file->alt->sections, DEBUG_STR, value->number) : NULL;
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        return read_indexed(&file->sections, DEBUG_STR_OFFSETS, unit->str_offsets_base,
                            value->number, unit->encoding.offset_size, &offset)
                   ? debug_string_at(&file->sections, DEBUG_STR, offset)
                   : NULL;
    default:
        return NULL;
    }
}

const char *debug_entry_string(const struct debug_unit *unit, const struct debug_entry *entry,
                               enum debug_slot slot)
{
    return debug_entry_has(entry, slot) ? debug_value_string(unit, &entry->values[slot]) : NULL;
}

static struct debug_ref ref_in_file(struct debug_file *file, uint64_t offset)
{
    size_t low = 0, high = file ? file->units.count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct debug_unit *unit = &file->units.items[middle];
        if (offset < unit->root)
            high = middle;
        else if (offset >= unit->end)
            low = middle + 1;
        else
            return (struct debug_ref){unit, offset};
    }
    return (struct debug_ref){0};
}

struct debug_ref debug_entry_ref(struct debug_unit *unit, const struct debug_entry *entry,
                                 enum debug_slot slot)
{
    uint64_t number = debug_entry_number(entry, slot);
    switch (debug_entry_has(entry, slot) ? entry->values[slot].form : 0) {
    case DW_FORM_ref1:
    case DW_FORM_ref2:
    case DW_FORM_ref4:
    case DW_FORM_ref8:
    case DW_FORM_ref_udata:
        if (number >= unit->end - unit->offset || unit->offset + number < unit->root)
            return (struct debug_ref){0};
        return (struct debug_ref){unit, unit->offset + number};
    case DW_FORM_ref_addr:
        return ref_in_file(unit->file, number);
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
    case DW_FORM_GNU_ref_alt:
        return ref_in_file(unit->file->alt, number);
    default:
        return (struct debug_ref){0};
    }
}

static bool indexed_address(const struct debug_unit *unit, uint64_t index, uint64_t offset,
                            uint64_t *address)
{
    const struct debug_unit *owner = unit->skeleton ? unit->skeleton : unit;
    if (!read_indexed(&owner->file->sections, DEBUG_ADDR, owner->addr_base, index,
                      owner->encoding.address_size, address))
        return false;
    if (!debug_is_discarded(unit, *address))
        *address += offset;
    return true;
}

/* The one expression that clang writes for an address: an indexed one plus a constant. */
static bool computed_address(const struct debug_unit *unit, const struct debug_value *value,
                             uint64_t *address)
{
    struct cursor in = {value->data, value->number, .big_endian = unit->file->sections.big_endian};
    bool known = cursor_u8(&in) == DW_OP_addrx;
    uint64_t index = cursor_uvar(&in), offset = 0;
    if (cursor_left(&in)) {
        known &= cursor_u8(&in) == DW_OP_const4u;
        offset = cursor_u32(&in);
        known &= cursor_u8(&in) == DW_OP_plus;
    }
    return known && !in.failure && !cursor_left(&in) &&
           indexed_address(unit, index, offset, address);
}

bool debug_value_address(const struct debug_unit *unit, const struct debug_value *value,
                         uint64_t *address)
{
    switch (value->form) {
    case DW_FORM_addr:
        *address = value->number;
        return true;
    case DW_FORM_addrx:
    case DW_FORM_addrx1:
    case DW_FORM_addrx2:
    case DW_FORM_addrx3:
    case DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
        return indexed_address(unit, value->number, 0, address);
    case FORM_LLVM_ADDRX_OFFSET:
        return indexed_address(unit, value->number >> 32, (uint32_t)value->number, address);
    case DW_FORM_exprloc:
        return computed_address(unit, value, address);
    default:
        return false;
    }
}

bool debug_is_discarded(const struct debug_unit *unit, uint64_t address)
{
    const struct debug_unit *owner = unit->skeleton ? unit->skeleton : unit;
    uint64_t highest = UINT64_MAX >> (64 - 8 * unit->encoding.address_size);
    return address >= highest - 1 || (address <= 1 && !owner->file->sections.relocated);
}

/* Units may share an abbreviation table, and after dwz nearly all do. */
struct listing {
    struct debug_file *file;
    bool split;
    struct map by_offset;
    VECTOR(struct debug_abbrevs) tables;
    uint64_t table_bytes;
};

static struct error *find_abbrevs(struct listing *listing, uint64_t offset, struct debug_unit *unit)
{
    struct debug_encoding sizes = unit->encoding;
    uint32_t *index = map_at(&listing->by_offset, offset,
                             sizes.address_size << 16 | sizes.offset_size << 8 | sizes.version);
    if (*index == MAP_NONE) {
        struct cursor in = debug_cursor(&listing->file->sections, DEBUG_ABBREV, offset);
        if (listing->table_bytes > (uint64_t)in.size * 8)
            return error_new(".debug_abbrev: its tables overlap");
        size_t start = in.at;
        struct debug_abbrevs table = debug_abbrevs_read(&in, sizes, &listing->file->arena);
        listing->table_bytes += in.at - start;
        TRY(error_wrap(cursor_error(&in), ".debug_abbrev"));
        *index = listing->tables.count;
        vector_push(&listing->tables, table);
    }
    unit->abbrevs = listing->tables.items[*index];
    return NULL;
}

static void take_root(struct debug_unit *unit, const struct debug_entry *root, bool split)
{
    unit->partial = root->abbrev->tag == DW_TAG_partial_unit;
    unit->addr_base = debug_entry_number(root, SLOT_ADDR_BASE);
    unit->ranges_base = debug_entry_number(root, SLOT_RANGES_BASE);
    unit->str_offsets_base = debug_entry_number(root, SLOT_STR_OFFSETS_BASE);
    unit->rnglists_base = debug_entry_number(root, SLOT_RNGLISTS_BASE);
    if (split && unit->encoding.version >= 5) {
        /* A .dwo file has one table of each kind, and its entries follow its header. */
        unsigned length_size = unit->encoding.offset_size == 8 ? 12 : 4;
        unit->str_offsets_base = length_size + 4;
        unit->rnglists_base = length_size + 8;
    }
    unit->name = debug_entry_string(unit, root, SLOT_NAME);
    unit->directory = debug_entry_string(unit, root, SLOT_DIRECTORY);
    unit->producer = debug_entry_string(unit, root, SLOT_PRODUCER);
    unit->dwo_name = debug_entry_string(unit, root, SLOT_DWO_NAME);
    unit->language = debug_entry_number(root, SLOT_LANGUAGE);
    unit->has_lines = debug_entry_has(root, SLOT_LINES);
    unit->lines_offset = debug_entry_number(root, SLOT_LINES);
    if (debug_entry_has(root, SLOT_DWO_ID))
        unit->dwo_id = debug_entry_number(root, SLOT_DWO_ID);
    if (debug_entry_has(root, SLOT_LOW_PC))
        debug_value_address(unit, &root->values[SLOT_LOW_PC], &unit->base_address);
}

static struct error *list_unit(struct listing *listing, struct cursor *section)
{
    struct debug_unit unit = {.file = listing->file, .offset = section->at};
    struct debug_encoding *encoding = &unit.encoding;
    struct cursor in = debug_take_table(section, &encoding->offset_size);
    if (!cursor_left(&in))
        return cursor_error(&in);
    unsigned version = cursor_u16(&in);
    if (version < 2 || version > 5)
        return error_new("DWARF version %u is unknown", version);
    encoding->version = version;
    unsigned type = version == 5 ? cursor_u8(&in) : DW_UT_compile;
    if (type == DW_UT_type || type == DW_UT_split_type)
        return NULL;
    if (version == 5)
        encoding->address_size = cursor_u8(&in);
    uint64_t abbrevs = cursor_uint(&in, encoding->offset_size);
    if (version < 5)
        encoding->address_size = cursor_u8(&in);
    if (type == DW_UT_skeleton || type == DW_UT_split_compile)
        unit.dwo_id = cursor_u64(&in);
    if (encoding->address_size < 2 || encoding->address_size > 8)
        cursor_fail(&in, "the size of addresses is impossible");
    TRY(cursor_error(&in));
    TRY(find_abbrevs(listing, abbrevs, &unit));

    unit.root = in.at;
    unit.end = in.size;
    struct debug_entry root = {0};
    if (!debug_entry_at((struct debug_ref){&unit, unit.root}, &root) ||
        root.abbrev->role != ROLE_UNIT)
        return error_new("its first entry is not that of a unit");
    take_root(&unit, &root, listing->split);
    vector_push(&listing->file->units, unit);
    return NULL;
}

static void list_units(struct debug_file *file, bool split)
{
    struct listing listing = {.file = file, .split = split};
    struct cursor section = debug_cursor(&file->sections, DEBUG_INFO, 0);
    while (cursor_left(&section)) {
        size_t offset = section.at;
        struct error *error = list_unit(&listing, &section);
        if (error && !file->damaged_units++)
            file->damage = error_wrap(error, "the unit at byte %zu of .debug_info", offset);
        else
            error_discard(error);
    }
    map_free(&listing.by_offset);
    vector_free(&listing.tables);
}

static struct debug_file *file_new(struct debug_file *alt)
{
    struct debug_file *file = must_calloc(1, sizeof *file);
    pthread_mutex_init(&file->lock, NULL);
    file->alt = alt;
    return file;
}

struct error *debug_file_open(const struct elf_object *elf, const struct debug_loading *how,
                              struct debug_file *alt, struct debug_file **file)
{
    AUTO(debug_file) struct debug_file *opened = file_new(alt);
    TRY(debug_sections_load(elf, how, &opened->sections));
    list_units(opened, how->split);
    *file = TAKE(opened);
    return NULL;
}

struct debug_file *debug_file_over(const struct debug_sections *sections)
{
    struct debug_file *file = file_new(NULL);
    file->sections = *sections;
    list_units(file, true);
    return file;
}

void debug_file_close(struct debug_file *file)
{
    error_discard(file->damage);
    vector_free(&file->units);
    arena_free(&file->arena);
    debug_sections_free(&file->sections);
    pthread_mutex_destroy(&file->lock);
    free(file);
}
