/*
 * Abbreviation tables, compiled into the steps that read an entry. Attributes that a profiler has
 * no use for become a number of bytes to pass over, which is what makes walking a unit fast.
 */
#pragma once

#include "common/base/arena.h"
#include "gensyms/dwarf/form.h"

/* The attributes that are kept. */
enum debug_slot {
    SLOT_UNUSED,
    SLOT_NAME,
    SLOT_LINKAGE_NAME,
    SLOT_ORIGIN,
    SLOT_SPECIFICATION,
    SLOT_EXTERNAL,
    SLOT_DECL_FILE,
    SLOT_DECL_LINE,
    SLOT_CALL_FILE,
    SLOT_CALL_LINE,
    SLOT_DISCRIMINATOR,
    SLOT_LOW_PC,
    SLOT_HIGH_PC,
    SLOT_RANGES,
    SLOT_LINES,
    SLOT_DIRECTORY,
    SLOT_LANGUAGE,
    SLOT_PRODUCER,
    SLOT_DWO_NAME,
    SLOT_DWO_ID,
    SLOT_ADDR_BASE,
    SLOT_STR_OFFSETS_BASE,
    SLOT_RNGLISTS_BASE,
    SLOT_RANGES_BASE,
    SLOT_COUNT,
};

enum debug_role {
    ROLE_OTHER,
    ROLE_UNIT,
    ROLE_CONTAINER, /* a namespace, a module or a type: a part of the names inside it */
    ROLE_FUNCTION,
    ROLE_INLINED,
    ROLE_CALL,
};

struct debug_step {
    uint16_t skip; /* bytes to pass over first */
    uint16_t form;
    uint8_t slot;
    uint32_t constant; /* for DW_FORM_implicit_const */
};

struct debug_abbrev {
    uint64_t code;
    const struct debug_step *steps;
    uint32_t slots; /* a bit for each that its entries have */
    uint16_t tag;
    uint16_t step_count;
    uint16_t tail; /* bytes to pass over after the last step */
    int16_t size;  /* of all the attributes, or DEBUG_SIZE_VARIES */
    uint8_t role;
    bool has_children;
};

struct debug_abbrevs {
    const struct debug_abbrev *items; /* by code */
    size_t count;
};

/* Reads the table at the cursor. The result lives in `arena`. */
struct debug_abbrevs debug_abbrevs_read(struct cursor *in, struct debug_encoding encoding,
                                        struct arena *arena);
const struct debug_abbrev *debug_abbrevs_search(const struct debug_abbrevs *table, uint64_t code);

/* NULL when the table lacks the code. */
static inline const struct debug_abbrev *debug_abbrevs_find(const struct debug_abbrevs *table,
                                                            uint64_t code)
{
    if (code - 1 < table->count && table->items[code - 1].code == code)
        return &table->items[code - 1];
    return debug_abbrevs_search(table, code);
}
