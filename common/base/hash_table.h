/*
 * The one hash table: it finds indexes into an array that its user keeps, and knows nothing of the
 * keys but their hashes. A zeroed table is empty. `struct map` and `struct string_pool` add the
 * keys, and suit most uses.
 *
 *     struct hash_search search = hash_search(hash);
 *     while (hash_table_next(&table, &search))
 *         if (items[search.index] == key)
 *             return search.index;
 *     hash_table_add(&table, &search, item_count);
 */
#pragma once

#include "common/base/memory.h"

struct hash_slot {
    uint32_t hash;
    uint32_t number; /* one more than the index, or 0 when the slot is free */
};

struct hash_table {
    struct hash_slot *slots;
    size_t count, capacity;
};

struct hash_search {
    uint32_t hash, next_slot;
    uint32_t index; /* the last that was found */
};

void hash_table_free(struct hash_table *table);
/* Empties the table and keeps its memory. */
void hash_table_clear(struct hash_table *table);

static inline uint32_t hash_word(uint64_t word)
{
    word *= UINT64_C(0xd6e8feb86659fd93);
    return (uint32_t)((word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline uint32_t hash_pair(uint64_t a, uint64_t b)
{
    a *= UINT64_C(0x9e3779b97f4a7c15);
    return hash_word(a ^ a >> 32 ^ b);
}

static inline struct hash_search hash_search(uint32_t hash)
{
    return (struct hash_search){hash, hash};
}

/* Finds the next index that was added with the search's hash. */
static inline bool hash_table_next(const struct hash_table *table, struct hash_search *search)
{
    for (; table->count; search->next_slot++) {
        struct hash_slot slot = table->slots[search->next_slot & (table->capacity - 1)];
        if (!slot.number)
            break;
        if (slot.hash == search->hash) {
            search->index = slot.number - 1;
            search->next_slot++;
            return true;
        }
    }
    return false;
}

/* For a search that has just come to its end. */
void hash_table_add(struct hash_table *table, const struct hash_search *search, size_t index);
/* These two are for the index that the search has just found. */
void hash_table_remove(struct hash_table *table, const struct hash_search *search);
void hash_table_renumber(struct hash_table *table, const struct hash_search *search, size_t index);

/* Starts to fetch the memory that a search will need, so that the waits of several overlap. */
static inline void hash_table_prefetch(const struct hash_table *table, uint32_t hash)
{
    if (table->count)
        __builtin_prefetch(&table->slots[hash & (table->capacity - 1)]);
}
