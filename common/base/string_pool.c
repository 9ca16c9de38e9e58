#include "common/base/string_pool.h"

#include "common/base/hash.h"

void string_pool_free(struct string_pool *pool)
{
    arena_free(&pool->text);
    vector_free(&pool->strings);
    hash_table_free(&pool->table);
}

static uint32_t find(const struct string_pool *pool, const char *text, size_t size,
                     struct hash_search *search)
{
    *search = hash_search((uint32_t)hash_bytes(text, size, 0));
    while (hash_table_next(&pool->table, search)) {
        const char *stored = pool->strings.items[search->index];
        if (!strncmp(stored, text, size) && !stored[size])
            return search->index + 1;
    }
    return 0;
}

uint32_t string_pool_add(struct string_pool *pool, const char *text)
{
    return text ? string_pool_add_sized(pool, text, strlen(text)) : 0;
}

uint32_t string_pool_add_sized(struct string_pool *pool, const char *text, size_t size)
{
    size = size ? strnlen(text, size) : 0;
    if (!size)
        return 0;
    struct hash_search search;
    uint32_t number = find(pool, text, size, &search);
    if (number)
        return number;
    hash_table_add(&pool->table, &search, pool->strings.count);
    vector_push(&pool->strings, arena_copy(&pool->text, text, size));
    return (uint32_t)pool->strings.count;
}

uint32_t string_pool_find(const struct string_pool *pool, const char *text)
{
    struct hash_search search;
    return text ? find(pool, text, strlen(text), &search) : 0;
}
