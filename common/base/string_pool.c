#include "common/base/string_pool.h"

#include "common/base/hash.h"

/* A slot holds 32 bits of the string's hash above its number, so growing reads no text. */

void string_pool_free(struct string_pool *pool)
{
    arena_free(&pool->text);
    vector_free(&pool->strings);
    free(pool->slots);
    *pool = (struct string_pool){0};
}

static uint64_t *probe(const struct string_pool *pool, const char *text, size_t size, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        uint64_t *slot = &pool->slots[at & (pool->capacity - 1)];
        if (!*slot)
            return slot;
        if (*slot >> 32 != hash)
            continue;
        const char *stored = pool->strings.items[(uint32_t)*slot - 1];
        if (!strncmp(stored, text, size) && !stored[size])
            return slot;
    }
}

static void grow(struct string_pool *pool)
{
    size_t capacity = pool->capacity ? pool->capacity * 2 : 64;
    uint64_t *slots = must_calloc(capacity, sizeof *slots);
    for (size_t i = 0; i < pool->capacity; i++) {
        if (!pool->slots[i])
            continue;
        size_t at = (size_t)(pool->slots[i] >> 32);
        while (slots[at & (capacity - 1)])
            at++;
        slots[at & (capacity - 1)] = pool->slots[i];
    }
    free(pool->slots);
    pool->slots = slots;
    pool->capacity = capacity;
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
    if (pool->strings.count >= pool->capacity / 2)
        grow(pool);
    uint32_t hash = (uint32_t)hash_bytes(text, size, 0);
    uint64_t *slot = probe(pool, text, size, hash);
    if (!*slot) {
        vector_push(&pool->strings, arena_copy(&pool->text, text, size));
        *slot = (uint64_t)hash << 32 | pool->strings.count;
    }
    return (uint32_t)*slot;
}

uint32_t string_pool_find(const struct string_pool *pool, const char *text)
{
    if (!text || !pool->capacity)
        return 0;
    size_t size = strlen(text);
    return (uint32_t)*probe(pool, text, size, (uint32_t)hash_bytes(text, size, 0));
}
