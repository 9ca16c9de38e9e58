/*
 * Growable arrays. `VECTOR(struct row) rows = {0};` is empty. Growing moves the items, and the
 * macros evaluate their vector argument more than once.
 */
#pragma once

#include "common/base/memory.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

typedef VECTOR(uint32_t) u32_vector;
typedef VECTOR(uint64_t) u64_vector;
/* Borrowed strings: freeing the vector leaves them alone. */
typedef VECTOR(const char *) string_vector;

/* Room for `extra` more items. */
#define vector_reserve(v, extra)                                                                   \
    ((v)->capacity - (v)->count >= (size_t)(extra) && (v)->items                                   \
         ? (void)0                                                                                 \
         : (void)((v)->items = vector_grow((v)->items, &(v)->capacity, (v)->count + (extra),       \
                                           sizeof *(v)->items)))

#define vector_push(v, ...)                                                                        \
    do {                                                                                           \
        __typeof__(*(v)->items) pushed_ = (__VA_ARGS__);                                           \
        vector_reserve(v, 1);                                                                      \
        (v)->items[(v)->count++] = pushed_;                                                        \
    } while (0)

/* Appends a zeroed item and yields its address. */
#define vector_add(v)                                                                              \
    (vector_reserve(v, 1), memset(&(v)->items[(v)->count], 0, sizeof *(v)->items),                 \
     &(v)->items[(v)->count++])

/* Sets the count. New items are zeroed. */
#define vector_resize(v, new_count)                                                                \
    do {                                                                                           \
        size_t wanted_ = (new_count);                                                              \
        if (wanted_ > (v)->count) {                                                                \
            vector_reserve(v, wanted_ - (v)->count);                                               \
            memset((v)->items + (v)->count, 0, (wanted_ - (v)->count) * sizeof *(v)->items);       \
        }                                                                                          \
        (v)->count = wanted_;                                                                      \
    } while (0)

#define vector_last(v) (&(v)->items[(v)->count - 1])

#define vector_sort(v, compare)                                                                    \
    ((v)->count > 1 ? qsort((v)->items, (v)->count, sizeof *(v)->items, compare) : (void)0)

/* `vector_each (row, &rows)` declares `row` as a pointer to each item. The body must not grow it.
 */
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared
#define vector_each(item, v)                                                                       \
    for (__typeof__(*(v)->items) *item = (v)->items; item && item < (v)->items + (v)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define vector_free(v) (free((v)->items), (v)->items = NULL, (v)->count = (v)->capacity = 0)

/* `AUTO_VECTOR u32_vector ids = {0};` */
#define AUTO_VECTOR CLEANUP(memory_free_at)

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size) NEVER_NULL;
int compare_u32(const void *a, const void *b);
int compare_u64(const void *a, const void *b);
/* Sorts, and drops repeats. */
void u64_vector_sort_unique(u64_vector *values);
/* How many of the sorted values are at most `value`. */
size_t u64_count_at_most(const uint64_t *sorted, size_t count, uint64_t value);
