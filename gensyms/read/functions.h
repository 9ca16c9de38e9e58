/* A module's function rows, from whatever its files offer: symbols, PLT stubs and unwind tables. */
#pragma once

#include "formats/syms/builder.h"
#include "gensyms/read/elf_symbols.h"

/* Either file may be NULL, and they may be one. */
struct function_sources {
    const struct elf_object *code;
    const struct elf_object *symbols; /* has a .symtab */
    struct placement placement;
};

/*
 * Adds the named functions in order of address, and sets header.source and header.names_from.
 * Damage becomes a warning. `frames` gets what functions_add_unnamed() needs.
 */
void functions_add_named(const struct function_sources *sources, range_vector *frames,
                         struct syms_builder *builder);
/* Adds a row without a name for each frame that starts outside every row, and says how many. */
size_t functions_add_unnamed(const range_vector *frames, uint64_t bias,
                             struct syms_builder *builder);
/* The symbol has been through symbols_bound(). */
void functions_add_symbol(const struct symbol *symbol, uint64_t bias, struct syms_builder *builder);
