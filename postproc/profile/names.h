/* Symbols as people read them. A zeroed `struct names` with a pool is ready for use. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/map.h"
#include "common/base/string_pool.h"

/* Remembers symbols by address, so each must stay unchanged for as long as this is used. */
struct names {
    struct string_pool *pool;        /* borrowed; holds the results */
    const struct string_pool *known; /* or NULL; a result that is there already is taken from it */
    bool keep_mangled;
    struct map seen;
    string_vector results;
    struct buffer scratch;
};

void names_free(struct names *names);
#define AUTO_NAMES CLEANUP(names_free)

/* Demangled, with any clone suffix: "f(int).cold". NULL stays NULL. */
const char *names_exact(struct names *names, const char *symbol);
/* Demangled, without the suffixes that compilers give to clones and parts: "f(int)". */
const char *names_function(struct names *names, const char *symbol);
/* The pool's copy of a path or any other text. */
const char *names_plain(struct names *names, const char *text);

/* Whether `typed` is the name, or the name without its parameters, template arguments or scope. */
bool names_match(const char *typed, const char *name);
/* How much of a demangled name comes before its parameter list. */
size_t names_length_without_parameters(const char *name);
