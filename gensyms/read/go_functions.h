/* Names, lines and inlines from Go's own table, for a program built with -s or -w. */
#pragma once

#include "common/target/go_table.h"
#include "formats/syms/builder.h"
#include "gensyms/read/symbols.h"

/* False when the file has no such table. */
bool go_functions_find(const struct elf_object *object, struct go_table *table);

/* The names go to `arena`. */
void go_functions_add_symbols(const struct elf_object *object, const struct go_table *table,
                              struct arena *arena, symbol_vector *symbols);

/*
 * For the builder's functions that hold one of the sorted `addresses`, or with NULL for all: adds
 * lines, scopes and coverage, and sets the path. The functions are in order of address.
 */
void go_functions_add_lines(const struct elf_object *object, const struct go_table *table,
                            const u64_vector *addresses, struct syms_builder *builder);
