#include "gensyms/dwarf/abbrev.h"

#include "common/base/vector.h"

#define ATTRIBUTES_MAX 256
#define AT_GNU_DISCRIMINATOR 0x2136 /* old versions of dwarf.h lack it */

static const struct {
    uint16_t attribute;
    uint8_t slot;
} extension_slots[] = {
    {DW_AT_MIPS_linkage_name, SLOT_LINKAGE_NAME}, {AT_GNU_DISCRIMINATOR, SLOT_DISCRIMINATOR},
    {DW_AT_GNU_dwo_name, SLOT_DWO_NAME},          {DW_AT_GNU_dwo_id, SLOT_DWO_ID},
    {DW_AT_GNU_addr_base, SLOT_ADDR_BASE},        {DW_AT_GNU_ranges_base, SLOT_RANGES_BASE},
};

static const uint8_t standard_slots[] = {
    [DW_AT_name] = SLOT_NAME,
    [DW_AT_linkage_name] = SLOT_LINKAGE_NAME,
    [DW_AT_abstract_origin] = SLOT_ORIGIN,
    [DW_AT_call_origin] = SLOT_ORIGIN,
    [DW_AT_call_return_pc] = SLOT_LOW_PC, /* as in a GNU call site */
    [DW_AT_specification] = SLOT_SPECIFICATION,
    [DW_AT_external] = SLOT_EXTERNAL,
    [DW_AT_decl_file] = SLOT_DECL_FILE,
    [DW_AT_decl_line] = SLOT_DECL_LINE,
    [DW_AT_call_file] = SLOT_CALL_FILE,
    [DW_AT_call_line] = SLOT_CALL_LINE,
    [DW_AT_low_pc] = SLOT_LOW_PC,
    [DW_AT_high_pc] = SLOT_HIGH_PC,
    [DW_AT_ranges] = SLOT_RANGES,
    [DW_AT_stmt_list] = SLOT_LINES,
    [DW_AT_comp_dir] = SLOT_DIRECTORY,
    [DW_AT_language] = SLOT_LANGUAGE,
    [DW_AT_producer] = SLOT_PRODUCER,
    [DW_AT_dwo_name] = SLOT_DWO_NAME,
    [DW_AT_addr_base] = SLOT_ADDR_BASE,
    [DW_AT_str_offsets_base] = SLOT_STR_OFFSETS_BASE,
    [DW_AT_rnglists_base] = SLOT_RNGLISTS_BASE,
};

static enum debug_slot slot_of(uint64_t attribute)
{
    if (attribute < COUNT_OF(standard_slots))
        return standard_slots[attribute];
    for (size_t i = 0; i < COUNT_OF(extension_slots); i++)
        if (extension_slots[i].attribute == attribute)
            return extension_slots[i].slot;
    return SLOT_UNUSED;
}

static enum debug_role role_of(uint16_t tag)
{
    switch (tag) {
    case DW_TAG_compile_unit:
    case DW_TAG_partial_unit:
    case DW_TAG_skeleton_unit:
        return ROLE_UNIT;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_interface_type:
    case DW_TAG_enumeration_type:
        return ROLE_CONTAINER;
    case DW_TAG_subprogram:
        return ROLE_FUNCTION;
    case DW_TAG_inlined_subroutine:
        return ROLE_INLINED;
    case DW_TAG_call_site:
    case DW_TAG_GNU_call_site:
        return ROLE_CALL;
    default:
        return ROLE_OTHER;
    }
}

static void read_attributes(struct cursor *in, struct debug_encoding encoding,
                            struct debug_abbrev *abbrev, struct debug_step steps[ATTRIBUTES_MAX])
{
    for (unsigned count = 0; count < ATTRIBUTES_MAX; count++) {
        uint64_t attribute = cursor_uvar(in), form = cursor_uvar(in);
        if (!attribute && !form)
            return;
        uint32_t constant = form == DW_FORM_implicit_const ? cursor_sleb(in) : 0;
        enum debug_slot slot = abbrev->role == ROLE_OTHER ? SLOT_UNUSED : slot_of(attribute);
        int size = debug_form_size(form, encoding);
        if (size == DEBUG_SIZE_VARIES || abbrev->size == DEBUG_SIZE_VARIES)
            abbrev->size = DEBUG_SIZE_VARIES;
        else
            abbrev->size += size;
        if (slot == SLOT_UNUSED && size != DEBUG_SIZE_VARIES) {
            abbrev->tail += size;
            continue;
        }
        steps[abbrev->step_count++] =
            (struct debug_step){abbrev->tail, MIN_OF(form, UINT16_MAX), slot, constant};
        abbrev->slots |= 1u << slot;
        abbrev->tail = 0;
    }
    cursor_fail(in, "an abbreviation has too many attributes");
}

static int compare_codes(const void *a, const void *b)
{
    return COMPARE(((const struct debug_abbrev *)a)->code, ((const struct debug_abbrev *)b)->code);
}

struct debug_abbrevs debug_abbrevs_read(struct cursor *in, struct debug_encoding encoding,
                                        struct arena *arena)
{
    AUTO_VECTOR VECTOR(struct debug_abbrev) abbrevs = {0};
    struct debug_step steps[ATTRIBUTES_MAX];
    bool sorted = true;
    vector_reserve(&abbrevs, 64);
    for (uint64_t code; cursor_left(in) && (code = cursor_uvar(in));) {
        struct debug_abbrev abbrev = {.code = code, .tag = cursor_uvar_max(in, UINT16_MAX)};
        abbrev.has_children = cursor_u8(in);
        abbrev.role = role_of(abbrev.tag);
        read_attributes(in, encoding, &abbrev, steps);
        if (abbrev.step_count)
            abbrev.steps = arena_copy(arena, steps, abbrev.step_count * sizeof *steps);
        sorted &= code == abbrevs.count + 1;
        vector_push(&abbrevs, abbrev);
    }
    if (!sorted)
        vector_sort(&abbrevs, compare_codes);
    return (struct debug_abbrevs){
        arena_copy(arena, abbrevs.items, abbrevs.count * sizeof *abbrevs.items), abbrevs.count};
}

const struct debug_abbrev *debug_abbrevs_search(const struct debug_abbrevs *table, uint64_t code)
{
    struct debug_abbrev key = {.code = code};
    return table->count ? bsearch(&key, table->items, table->count, sizeof key, compare_codes)
                        : NULL;
}
