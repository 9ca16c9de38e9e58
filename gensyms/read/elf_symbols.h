/* The code symbols of an ELF symbol table, at the addresses where their code really starts. */
#pragma once

#include "gensyms/read/symbol_table.h"
#include "gensyms/read/symbols.h"

struct elf_symbols_request {
    const struct elf_object *object; /* that holds the table */
    const struct elf_object *code;   /* for ppc64's function descriptors; or NULL */
    const struct placement *placement;
    struct arena *arena; /* for names that are rewritten */
};

/* Appends to `symbols`, at the file's addresses without the bias. */
void elf_symbols_read(const struct elf_symbols_request *request, const struct symbol_table *table,
                      symbol_vector *symbols);
