/*
 * Numbers pairs of indexes, from 0 in order of arrival. The collector holds hundreds of thousands,
 * at 13 to 19 bytes each where `struct map` would take 32 to 64. With `struct map` in its place,
 * `synthesize x samples=1000000 depth=20 functions=5000 frequency=20000` peaks at 33 MB against 17,
 * in the same CPU time. A zeroed table is empty.
 */
#pragma once

#include "common/base/vector.h"

struct pair_table {
    u64_vector pairs; /* as map_pair() makes them */
    uint32_t *slots;  /* numbers plus 1, or 0 */
    size_t capacity;
};

void pair_table_free(struct pair_table *table);
/* Empties the table and keeps its memory. */
void pair_table_clear(struct pair_table *table);
/* Sets *number, and tells whether the pair is new. */
bool pair_table_intern(struct pair_table *table, uint32_t first, uint32_t second, uint32_t *number);
