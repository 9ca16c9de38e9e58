#include "common/base/hash_table.h"

void hash_table_free(struct hash_table *table)
{
    free(table->slots);
    *table = (struct hash_table){0};
}

void hash_table_clear(struct hash_table *table)
{
    if (table->count)
        memset(table->slots, 0, table->capacity * sizeof *table->slots);
    table->count = 0;
}

static void place(struct hash_table *table, size_t from, struct hash_slot slot)
{
    while (table->slots[from & (table->capacity - 1)].number)
        from++;
    table->slots[from & (table->capacity - 1)] = slot;
}

void hash_table_add(struct hash_table *table, const struct hash_search *search, size_t index)
{
    struct hash_slot slot = {search->hash, (uint32_t)index + 1};
    if (table->count++ < table->capacity / 4 * 3) {
        place(table, search->next_slot, slot);
        return;
    }
    AUTO_FREE struct hash_slot *old = table->slots;
    size_t old_capacity = table->capacity;
    table->capacity = old_capacity ? old_capacity * 2 : 16;
    table->slots = must_calloc(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].number)
            place(table, old[i].hash, old[i]);
    place(table, slot.hash, slot);
}

void hash_table_remove(struct hash_table *table, const struct hash_search *search)
{
    /* Later slots of the cluster move back, so that no search stops early at the hole. */
    size_t mask = table->capacity - 1, hole = (search->next_slot - 1) & mask;
    for (size_t at = (hole + 1) & mask; table->slots[at].number; at = (at + 1) & mask) {
        if (((at - table->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].number = 0;
    table->count--;
}

void hash_table_renumber(struct hash_table *table, const struct hash_search *search, size_t index)
{
    table->slots[(search->next_slot - 1) & (table->capacity - 1)].number = (uint32_t)index + 1;
}
