/*
 * Interned strings, numbered from 1 in order of arrival. Number 0 is "no string". The text lives
 * as long as the pool and never moves. A zeroed pool is empty.
 */
#pragma once

#include "common/base/arena.h"
#include "common/base/hash_table.h"
#include "common/base/vector.h"

struct string_pool {
    struct arena text;
    string_vector strings; /* string n is items[n - 1] */
    struct hash_table table;
};

void string_pool_free(struct string_pool *pool);
#define AUTO_STRING_POOL CLEANUP(string_pool_free)

/* NULL and "" give 0. */
uint32_t string_pool_add(struct string_pool *pool, const char *text);
/* The text need not be terminated, and ends at a NUL if it holds one. */
uint32_t string_pool_add_sized(struct string_pool *pool, const char *text, size_t size);
/* The string's number, or 0 when it is not in the pool. */
uint32_t string_pool_find(const struct string_pool *pool, const char *text);

/* NULL for 0. */
static inline const char *string_pool_get(const struct string_pool *pool, uint32_t number)
{
    return number ? pool->strings.items[number - 1] : NULL;
}

/* The pool's copy, so that equal strings are equal pointers. NULL and "" give NULL. */
static inline const char *string_pool_intern(struct string_pool *pool, const char *text)
{
    return string_pool_get(pool, string_pool_add(pool, text));
}
