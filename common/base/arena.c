#include "common/base/arena.h"

enum {
    FIRST_BLOCK = 512,
    LARGEST_BLOCK = 256 << 10
};

struct arena_block {
    struct arena_block *next;
    size_t size;
    uint64_t words[];
};

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->used = 0;
}

static struct arena_block *block_new(size_t size, struct arena_block *next)
{
    struct arena_block *block = must_malloc(sizeof *block + size);
    block->next = next;
    block->size = size;
    return block;
}

static void *take(struct arena *arena, size_t size)
{
    struct arena_block *head = arena->blocks;
    size = (MIN_OF(size, SIZE_MAX - 64) + 7) & ~(size_t)7;
    if (head && size > LARGEST_BLOCK / 4) {
        head->next = block_new(size, head->next);
        return head->next->words;
    }
    if (!head || head->size - arena->used < size) {
        size_t usual = head ? MIN_OF(head->size, LARGEST_BLOCK / 2) * 2 : FIRST_BLOCK;
        head = arena->blocks = block_new(MAX_OF(usual, size), head);
        arena->used = 0;
    }
    arena->used += size;
    return (char *)head->words + arena->used - size;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t total = size && count > SIZE_MAX / 2 / size ? SIZE_MAX / 2 : count * size;
    return memset(take(arena, total), 0, total);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    char *copy = take(arena, size + 1);
    if (size)
        memcpy(copy, data, size);
    copy[size] = 0;
    return copy;
}

const char *arena_string(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

const string_vector *arena_strings(struct arena *arena, const string_vector *strings)
{
    string_vector copy = {arena_alloc(arena, strings->count + 1, sizeof(char *))};
    vector_each (string, strings)
        copy.items[copy.count++] = *string;
    return arena_copy(arena, &copy, sizeof copy);
}

const char *arena_format(struct arena *arena, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    return arena_copy(arena, text, strlen(text));
}
