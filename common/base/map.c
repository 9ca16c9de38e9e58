#include "common/base/map.h"

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

void map_clear(struct map *map)
{
    if (map->count)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

static size_t home_of(const struct map *map, uint64_t a, uint64_t b)
{
    return map_hash(a, b) & (map->capacity - 1);
}

/* The key's slot, or the free one where it would go. */
static inline struct map_slot *probe(const struct map *map, uint64_t a, uint64_t b)
{
    for (size_t at = home_of(map, a, b);; at = (at + 1) & (map->capacity - 1)) {
        struct map_slot *slot = &map->slots[at];
        if (!slot->used || (slot->a == a && slot->b == b))
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = must_calloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *probe(map, old.slots[i].a, old.slots[i].b) = old.slots[i];
    free(old.slots);
}

uint32_t map_get(const struct map *map, uint64_t a, uint64_t b)
{
    if (!map->count)
        return MAP_NONE;
    const struct map_slot *slot = probe(map, a, b);
    return slot->used ? slot->value : MAP_NONE;
}

uint32_t *map_at(struct map *map, uint64_t a, uint64_t b)
{
    if (map->count >= map->capacity / 4 * 3)
        grow(map);
    struct map_slot *slot = probe(map, a, b);
    if (!slot->used) {
        *slot = (struct map_slot){a, b, MAP_NONE, 1};
        map->count++;
    }
    return &slot->value;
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
    struct map_slot *found = map->count ? probe(map, a, b) : NULL;
    if (!found || !found->used)
        return;
    /* Later keys of the cluster move back, so that no probe stops early at the hole. */
    size_t mask = map->capacity - 1, hole = (size_t)(found - map->slots);
    for (size_t at = (hole + 1) & mask; map->slots[at].used; at = (at + 1) & mask) {
        size_t home = home_of(map, map->slots[at].a, map->slots[at].b);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].used = 0;
    map->count--;
}
