/* An ELF symbol table. Everything points into the object. */
#pragma once

#include "gensyms/read/elf_object.h"

struct symbol_table {
    struct cursor entries, strings;
    struct cursor versions, wide_indexes; /* either may be empty */
    unsigned word;
    size_t count;
};

struct table_symbol {
    const char *name;
    uint64_t value, size;
    uint32_t section; /* 0 when it is undefined, absolute or common */
    uint8_t type, binding, visibility;
    bool absolute;
    bool old_version; /* name@VERSION, kept for old programs */
};

/* The table is empty when the file has none, and may still hold nameless symbols after an error. */
struct error *symbol_table_static(const struct elf_object *object, struct symbol_table *table)
    MUST_CHECK;
/* In a file without section headers, this goes through the dynamic segment. */
struct error *symbol_table_dynamic(const struct elf_object *object, struct symbol_table *table)
    MUST_CHECK;
bool symbol_table_get(const struct symbol_table *table, size_t index, struct table_symbol *symbol);
