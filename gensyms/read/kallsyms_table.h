/* The functions of a whole kallsyms file: the running kernel's, a copy, or a System.map. */
#pragma once

#include "common/base/string_pool.h"
#include "common/target/kallsyms.h"
#include "gensyms/read/symbols.h"

#define KALLSYMS_FILE_MAX ((size_t)1 << 29)

struct kallsyms_table {
    struct buffer text; /* the caller fills it; names point into it */
    /*
     * The caller may set this, for a file that is in order of address: sorted addresses, away from
     * which the kernel's own functions are left out or have wrong sizes.
     */
    const u64_vector *only_at;
    struct kallsyms_start start;
    struct string_pool modules;
    /* Sorted and bounded. Item 0 is the kernel's own, and item n is module n's. */
    VECTOR(symbol_vector) functions;
    size_t bad_lines, first_bad_line;
};

/* A line that cannot be read is counted and passed over. Text with no symbols is an error. */
struct error *kallsyms_table_parse(struct kallsyms_table *table) MUST_CHECK;
void kallsyms_table_free(struct kallsyms_table *table);

/* NULL when the file has no such module. */
const symbol_vector *kallsyms_table_module(const struct kallsyms_table *table, const char *name);
/* The start of the page with the module's first function, which is where it was loaded; or 0. */
uint64_t kallsyms_table_module_base(const struct kallsyms_table *table, const char *name);
