/*
 * A file's units, and the entries in them. Once a file is open any number of threads may read it.
 * Strings point into the file's sections.
 */
#pragma once

#include <pthread.h>

#include "common/base/vector.h"
#include "gensyms/dwarf/abbrev.h"
#include "gensyms/dwarf/sections.h"

struct debug_unit {
    struct debug_file *file;
    struct debug_unit *skeleton; /* for a unit of a .dwo file: it has the addresses and the lines */
    size_t offset, root, end;    /* in DEBUG_INFO: of its header, its first entry and its end */
    struct debug_encoding encoding;
    struct debug_abbrevs abbrevs;
    bool partial, has_lines;
    uint32_t language; /* 0 when it is not given */
    const char *name, *directory, *producer, *dwo_name;
    uint64_t dwo_id, lines_offset;
    uint64_t base_address, addr_base, str_offsets_base, rnglists_base, ranges_base;
    /* Made under the file's lock when another unit first refers to this one; in the file's arena.
     */
    const struct debug_outline *outline;
    const struct debug_file_table *files;
};

struct debug_file {
    struct debug_sections sections;
    VECTOR(struct debug_unit) units; /* by offset; neither type units nor damaged ones */
    struct debug_file *alt;          /* borrowed, or NULL */
    bool lacks_alt;                  /* it has one, which was not found */
    size_t damaged_units;
    struct error *damage; /* what was wrong with the first of them */
    struct arena arena;
    pthread_mutex_t lock;
};

/* `elf` and `alt`, which may be NULL, must outlive the file. */
struct error *debug_file_open(const struct elf_object *elf, const struct debug_loading *how,
                              struct debug_file *alt, struct debug_file **file) MUST_CHECK;
/* A .dwo file made of sections that another owns. */
struct debug_file *debug_file_over(const struct debug_sections *sections) NEVER_NULL;
void debug_file_close(struct debug_file *file);
DEFINE_AUTO(debug_file, debug_file_close)

struct debug_entry {
    const struct debug_abbrev *abbrev;
    struct debug_value values[SLOT_COUNT]; /* only those that debug_entry_has() */
};

/* Where an entry is. A null unit means nowhere. */
struct debug_ref {
    struct debug_unit *unit;
    size_t offset;
};

/* A cursor at `offset` that ends with the unit. */
struct cursor debug_unit_cursor(const struct debug_unit *unit, size_t offset);

/* Reads an entry's code. NULL at the end of a list of children, and on failure. */
static inline const struct debug_abbrev *debug_entry_start(const struct debug_unit *unit,
                                                           struct cursor *in)
{
    uint64_t code = cursor_uvar(in);
    const struct debug_abbrev *abbrev = code ? debug_abbrevs_find(&unit->abbrevs, code) : NULL;
    if (code && !abbrev)
        cursor_fail(in, "an entry has an unknown abbreviation");
    return abbrev;
}

/* Reads the attributes that follow the code. */
void debug_entry_read(const struct debug_unit *unit, struct cursor *in,
                      const struct debug_abbrev *abbrev, struct debug_entry *entry);
/* False when there is no entry at `ref`. */
bool debug_entry_at(struct debug_ref ref, struct debug_entry *entry);

static inline bool debug_entry_has(const struct debug_entry *entry, enum debug_slot slot)
{
    return entry->abbrev->slots >> slot & 1;
}

/* These give 0, NULL or nowhere for an attribute that is absent or leads out of the file. */
static inline uint64_t debug_entry_number(const struct debug_entry *entry, enum debug_slot slot)
{
    return debug_entry_has(entry, slot) ? entry->values[slot].number : 0;
}

const char *debug_entry_string(const struct debug_unit *unit, const struct debug_entry *entry,
                               enum debug_slot slot);
struct debug_ref debug_entry_ref(struct debug_unit *unit, const struct debug_entry *entry,
                                 enum debug_slot slot);
const char *debug_value_string(const struct debug_unit *unit, const struct debug_value *value);

/* False when the value is not an address, or its index is out of range. */
bool debug_value_address(const struct debug_unit *unit, const struct debug_value *value,
                         uint64_t *address);
/* Whether this is an address that linkers give to code that they left out. */
bool debug_is_discarded(const struct debug_unit *unit, uint64_t address);
