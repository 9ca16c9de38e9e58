/*
 * From symbols as ELF files and kallsyms list them, with aliases and without sizes, to function
 * ranges that do not overlap.
 */
#pragma once

#include "gensyms/read/frames.h"

/* Of several symbols at one address, the highest kind gives the name. */
enum symbol_kind {
    SYMBOL_BOUNDARY, /* data, or the end of a section: it only ends what comes before */
    SYMBOL_MARKER,   /* a linker's name for the start of a region */
    SYMBOL_LABEL,
    SYMBOL_FUNCTION,
    SYMBOL_INDIRECT, /* STT_GNU_IFUNC, whose name the PLT needs */
    SYMBOL_STUB,
};

enum symbol_reach {
    SYMBOL_LOCAL, /* or hidden */
    SYMBOL_OLD_VERSION,
    SYMBOL_WEAK,
    SYMBOL_GLOBAL,
};

/* The strings are borrowed. */
struct symbol {
    uint64_t start;
    uint64_t size;  /* 0 when unknown */
    uint64_t limit; /* the end of its section */
    uint64_t owner; /* where the function starts, when this is only its continuation */
    struct bytes name;
    const char *file; /* or NULL */
    uint8_t kind, reach;
    bool thumb;
};

typedef VECTOR(struct symbol) symbol_vector;

/* The kind of a symbol that has no type, going by the names that linker scripts use. */
enum symbol_kind symbols_kind_of_label(struct bytes name);
/* Sorts by address and keeps the most public name at each, whatever the order was. */
void symbols_choose(symbol_vector *symbols);
/* After symbols_choose(): the one that starts at `address`, or NULL. */
const struct symbol *symbols_at(const symbol_vector *symbols, uint64_t address);
/*
 * After symbols_choose(): gives each symbol a size, and drops boundaries and the labels inside
 * functions. `frames` is sorted.
 */
void symbols_bound(symbol_vector *symbols, const range_vector *frames);
