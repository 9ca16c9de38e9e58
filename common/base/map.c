#include "common/base/map.h"

#include "common/base/vector.h"

void map_free(struct map *map)
{
    hash_table_free(&map->table);
    vector_free(map);
}

void map_clear(struct map *map)
{
    hash_table_clear(&map->table);
    map->count = 0;
}

static inline struct map_entry *find(const struct map *map, uint64_t a, uint64_t b,
                                     struct hash_search *search)
{
    for (*search = hash_search(hash_pair(a, b)); hash_table_next(&map->table, search);) {
        struct map_entry *entry = &map->items[search->index];
        if (entry->a == a && entry->b == b)
            return entry;
    }
    return NULL;
}

uint32_t map_get(const struct map *map, uint64_t a, uint64_t b)
{
    struct hash_search search;
    const struct map_entry *entry = find(map, a, b, &search);
    return entry ? entry->value : MAP_NONE;
}

uint32_t *map_at(struct map *map, uint64_t a, uint64_t b)
{
    struct hash_search search;
    struct map_entry *entry = find(map, a, b, &search);
    if (entry)
        return &entry->value;
    hash_table_add(&map->table, &search, map->count);
    vector_push(map, (struct map_entry){a, b, MAP_NONE});
    return &vector_last(map)->value;
}

uint32_t map_intern(struct map *map, uint64_t a, uint64_t b, uint32_t next)
{
    uint32_t *value = map_at(map, a, b);
    if (*value == MAP_NONE)
        *value = next;
    return *value;
}

void map_remove(struct map *map, uint64_t a, uint64_t b)
{
    struct hash_search search;
    struct map_entry *hole = find(map, a, b, &search);
    if (!hole)
        return;
    hash_table_remove(&map->table, &search);
    struct map_entry last = map->items[--map->count];
    if (find(map, last.a, last.b, &search))
        hash_table_renumber(&map->table, &search, (size_t)(hole - map->items));
    *hole = last;
}
