/*
 * A hash map from two 64-bit words to a 32-bit value, usually an index into a vector. A zeroed
 * map is empty.
 */
#pragma once

#include "common/base/hash_table.h"

#define MAP_NONE UINT32_MAX

struct map_entry {
    uint64_t a, b;
    uint32_t value;
};

struct map {
    struct hash_table table;
    struct map_entry *items;
    size_t count, capacity;
};

void map_free(struct map *map);
#define AUTO_MAP CLEANUP(map_free)
/* Empties the map and keeps its memory. */
void map_clear(struct map *map);

/* The key's value, or MAP_NONE. */
uint32_t map_get(const struct map *map, uint64_t a, uint64_t b);
/* Where the key's value is kept, until the next insertion. A new key holds MAP_NONE. */
uint32_t *map_at(struct map *map, uint64_t a, uint64_t b) NEVER_NULL;
/* The key's value. A new key gets `next`, which the caller recognises. */
uint32_t map_intern(struct map *map, uint64_t a, uint64_t b, uint32_t next);
void map_remove(struct map *map, uint64_t a, uint64_t b);

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}
