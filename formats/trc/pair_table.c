#include "formats/trc/pair_table.h"

#include "common/base/map.h"

void pair_table_free(struct pair_table *table)
{
    vector_free(&table->pairs);
    free(table->slots);
    *table = (struct pair_table){0};
}

void pair_table_clear(struct pair_table *table)
{
    if (table->pairs.count)
        memset(table->slots, 0, table->capacity * sizeof *table->slots);
    table->pairs.count = 0;
}

static uint32_t *probe(const struct pair_table *table, uint64_t pair)
{
    for (size_t at = hash_pair(pair, 0);; at++) {
        uint32_t *slot = &table->slots[at & (table->capacity - 1)];
        if (!*slot || table->pairs.items[*slot - 1] == pair)
            return slot;
    }
}

static void grow(struct pair_table *table)
{
    free(table->slots);
    table->capacity = table->capacity ? table->capacity * 2 : 256;
    table->slots = must_calloc(table->capacity, sizeof *table->slots);
    for (uint32_t i = 0; i < table->pairs.count; i++)
        *probe(table, table->pairs.items[i]) = i + 1;
}

bool pair_table_intern(struct pair_table *table, uint32_t first, uint32_t second, uint32_t *number)
{
    if (table->pairs.count >= table->capacity / 4 * 3)
        grow(table);
    uint32_t *slot = probe(table, map_pair(first, second));
    bool is_new = !*slot;
    if (is_new) {
        vector_push(&table->pairs, map_pair(first, second));
        *slot = (uint32_t)table->pairs.count;
    }
    *number = *slot - 1;
    return is_new;
}
