/* A stable radix sort, for the places where qsort() would be most of a report's time. */
#pragma once

#include "common/base/memory.h"

struct sort_item {
    uint64_t key;
    uint32_t value;
};

/* By rising key. */
void sort_items(struct sort_item *items, size_t count);
