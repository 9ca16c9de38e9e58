/* Many small allocations that are freed together and never move. A zeroed arena is empty. */
#pragma once

#include "common/base/vector.h"

struct arena {
    struct arena_block *blocks;
    size_t used;
};

void arena_free(struct arena *arena);
#define AUTO_ARENA CLEANUP(arena_free)

/* Zeroed, and aligned for any integer or pointer. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) NEVER_NULL;
/* A copy followed by a NUL, aligned likewise. */
void *arena_copy(struct arena *arena, const void *data, size_t size) NEVER_NULL;
/* NULL stays NULL. */
const char *arena_string(struct arena *arena, const char *text);
/* A copy of the list, but not of its strings. */
const string_vector *arena_strings(struct arena *arena, const string_vector *strings) NEVER_NULL;
const char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3) NEVER_NULL;
