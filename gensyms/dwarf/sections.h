/* The debug sections of one ELF file as plain bytes: found, decompressed and relocated. */
#pragma once

#include "gensyms/read/elf_object.h"

enum debug_section {
    DEBUG_INFO,
    DEBUG_LINE,
    DEBUG_STR,
    DEBUG_ABBREV,
    DEBUG_LINE_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_ADDR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_ARANGES,
    DEBUG_CU_INDEX, /* of a .dwp file */
    DEBUG_SECTIONS,
};

/* The bytes point into the ELF image or into `owned`. A section that is absent is empty. */
struct debug_sections {
    struct bytes bytes[DEBUG_SECTIONS];
    uint8_t *owned[DEBUG_SECTIONS];
    bool big_endian;
    bool relocated; /* code may then really be at address 0 */
};

struct debug_loading {
    bool split; /* take the sections whose names end in .dwo */
    const struct placement *placement;
    unsigned workers;
};

/* `sections` starts zeroed, and is to be freed even after an error. */
struct error *debug_sections_load(const struct elf_object *elf, const struct debug_loading *how,
                                  struct debug_sections *sections) MUST_CHECK;
void debug_sections_free(struct debug_sections *sections);

static inline struct cursor debug_cursor(const struct debug_sections *sections,
                                         enum debug_section which, uint64_t offset)
{
    struct cursor in = cursor_over(sections->bytes[which]);
    in.big_endian = sections->big_endian;
    cursor_seek(&in, offset);
    return in;
}

/* The text at `offset` of DEBUG_STR or DEBUG_LINE_STR, or NULL when there is none. */
const char *debug_string_at(const struct debug_sections *sections, enum debug_section which,
                            uint64_t offset);

bool debug_has_units(const struct elf_object *elf);
