#include "gensyms/dwarf/ranges.h"

struct list {
    const struct debug_unit *unit;
    struct cursor in;
    uint64_t base;
    bool base_discarded;
    uint32_t rank;
    uint64_t *budget;
    span_vector *spans;
};

static void add(struct list *list, uint64_t start, uint64_t end)
{
    if (!list->in.failure && !debug_is_discarded(list->unit, start))
        spans_add(list->spans, start, end, list->rank);
}

static void add_offsets(struct list *list, uint64_t start, uint64_t end)
{
    if (!list->base_discarded)
        add(list, list->base + start, list->base + end);
}

/* Where offsets are whole addresses the base is 0, which then does not mean discarded. */
static void set_base_or_none(struct list *list, uint64_t base)
{
    list->base = base;
    list->base_discarded = base && debug_is_discarded(list->unit, base);
}

static bool may_go_on(struct list *list)
{
    if (*list->budget)
        --*list->budget;
    else
        cursor_fail(&list->in, "there are more ranges than the file can hold");
    return !list->in.failure;
}

static void read_version_2(struct list *list)
{
    unsigned width = list->unit->encoding.address_size;
    while (may_go_on(list)) {
        uint64_t start = cursor_uint(&list->in, width), end = cursor_uint(&list->in, width);
        if (!start && !end)
            return;
        if (start == UINT64_MAX >> (64 - 8 * width))
            set_base_or_none(list, end);
        else
            add_offsets(list, start, end);
    }
}

static uint64_t read_address(struct list *list, bool indexed)
{
    if (!indexed)
        return cursor_uint(&list->in, list->unit->encoding.address_size);
    struct debug_value value = {DW_FORM_addrx, cursor_uvar(&list->in)};
    uint64_t address = 0;
    if (!debug_value_address(list->unit, &value, &address))
        cursor_fail(&list->in, "an index is past the end of .debug_addr");
    return address;
}

static void read_version_5(struct list *list)
{
    while (may_go_on(list)) {
        uint8_t kind = cursor_u8(&list->in);
        uint64_t start;
        switch (kind) {
        case DW_RLE_end_of_list:
            return;
        case DW_RLE_base_address:
        case DW_RLE_base_addressx:
            list->base = read_address(list, kind == DW_RLE_base_addressx);
            list->base_discarded = debug_is_discarded(list->unit, list->base);
            break;
        case DW_RLE_offset_pair:
            start = cursor_uvar(&list->in);
            add_offsets(list, start, cursor_uvar(&list->in));
            break;
        case DW_RLE_start_end:
        case DW_RLE_startx_endx:
            start = read_address(list, kind == DW_RLE_startx_endx);
            add(list, start, read_address(list, kind == DW_RLE_startx_endx));
            break;
        case DW_RLE_start_length:
        case DW_RLE_startx_length:
            start = read_address(list, kind == DW_RLE_startx_length);
            add(list, start, start + cursor_uvar(&list->in));
            break;
        default:
            cursor_fail(&list->in, "a range is of an unknown kind");
        }
    }
}

static struct error *read_list(struct list *list, const struct debug_value *where)
{
    const struct debug_unit *unit = list->unit, *owner = unit->skeleton ? unit->skeleton : unit;
    set_base_or_none(list, owner->base_address);
    if (unit->encoding.version < 5) {
        list->in = debug_cursor(&owner->file->sections, DEBUG_RANGES,
                                where->number + (unit->skeleton ? owner->ranges_base : 0));
        read_version_2(list);
        return error_wrap(cursor_error(&list->in), ".debug_ranges");
    }
    bool indexed = where->form == DW_FORM_rnglistx;
    unsigned width = unit->encoding.offset_size;
    list->in = debug_cursor(&unit->file->sections, DEBUG_RNGLISTS,
                            indexed ? unit->rnglists_base + where->number * width : where->number);
    if (indexed)
        cursor_seek(&list->in, unit->rnglists_base + cursor_uint(&list->in, width));
    read_version_5(list);
    return error_wrap(cursor_error(&list->in), ".debug_rnglists");
}

struct error *debug_ranges_read(const struct debug_unit *unit, const struct debug_entry *entry,
                                uint32_t rank, uint64_t *budget, span_vector *spans)
{
    struct list list = {.unit = unit, .rank = rank, .budget = budget, .spans = spans};
    if (debug_entry_has(entry, SLOT_RANGES))
        return read_list(&list, &entry->values[SLOT_RANGES]);
    if (!debug_entry_has(entry, SLOT_LOW_PC) || !debug_entry_has(entry, SLOT_HIGH_PC))
        return NULL;
    uint64_t start, end;
    if (!debug_value_address(unit, &entry->values[SLOT_LOW_PC], &start))
        return error_new("an entry's address cannot be read");
    if (!debug_value_address(unit, &entry->values[SLOT_HIGH_PC], &end))
        end = start + entry->values[SLOT_HIGH_PC].number;
    add(&list, start, end);
    return NULL;
}
