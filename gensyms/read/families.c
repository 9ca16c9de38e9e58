#include "gensyms/read/families.h"

#include "common/base/hash.h"
#include "common/base/map.h"

#define SEVERAL (MAP_NONE - 1)

static bool starts_suffix(const char *dot, const char *word)
{
    size_t length = strlen(word);
    return strncmp(dot + 1, word, length) == 0 && (!dot[1 + length] || dot[1 + length] == '.');
}

/* Where the first of `words` starts as a suffix, or NULL. */
static const char *find_suffix(const char *name, const char *const *words, size_t count)
{
    for (const char *dot = strchr(name + 1, '.'); dot; dot = strchr(dot + 1, '.'))
        for (size_t i = 0; i < count; i++)
            if (starts_suffix(dot, words[i]))
                return dot;
    return NULL;
}

static const char *cold_suffix(const char *name)
{
    static const char *const words[] = {"cold"};
    return find_suffix(name, words, COUNT_OF(words));
}

static const char *clone_suffix(const char *name)
{
    static const char *const words[] = {"cold", "isra", "part", "constprop", "lto_priv", "llvm"};
    return find_suffix(name, words, COUNT_OF(words));
}

static const char *name_of(const struct syms_builder *builder, const struct syms_function_row *row)
{
    return string_pool_get(&builder->strings, row->name);
}

static uint64_t key_of(const char *name, const char *end)
{
    return hash_bytes(name, end ? (size_t)(end - name) : strlen(name), 0);
}

static uint64_t family_of(const char *name)
{
    return key_of(name, clone_suffix(name));
}

/* A cold part is local to its file, so its function is that file's, or else a global one. */
static void link_cold_parts(struct syms_builder *builder, const struct map *by_name)
{
    vector_each (row, &builder->functions) {
        const char *name = name_of(builder, row), *suffix = name ? cold_suffix(name) : NULL;
        if (!suffix)
            continue;
        uint32_t owner = map_get(by_name, key_of(name, suffix), row->path);
        if (owner == MAP_NONE)
            owner = map_get(by_name, key_of(name, suffix), 0);
        if (owner >= builder->functions.count)
            continue;
        row->owner = builder->functions.items[owner].start;
        builder->functions.items[owner].path = row->path;
    }
}

/*
 * The symbol table gives a file for a clone, which is local, and none for its global function. When
 * only one file has such clones they are that function's, and the file is not known for sure.
 */
static void join_global_clones(struct syms_builder *builder, const struct map *by_name)
{
    AUTO_MAP struct map files = {0};
    vector_each (row, &builder->functions) {
        const char *name = name_of(builder, row);
        if (!name || !row->path || !clone_suffix(name))
            continue;
        uint64_t family = family_of(name);
        uint32_t global = map_get(by_name, family, 0);
        if (global >= builder->functions.count || builder->functions.items[global].path ||
            map_get(by_name, family, row->path) != MAP_NONE)
            continue;
        uint32_t *file = map_at(&files, family, 0);
        *file = *file == MAP_NONE || *file == row->path ? row->path : SEVERAL;
    }
    vector_each (row, &builder->functions) {
        const char *name = name_of(builder, row);
        if (files.count && name && row->path && map_get(&files, family_of(name), 0) == row->path)
            row->path = 0;
    }
}

void families_link(struct syms_builder *builder)
{
    AUTO_MAP struct map families = {0};
    vector_each (row, &builder->functions) {
        const char *name = name_of(builder, row);
        if (name && clone_suffix(name))
            map_intern(&families, family_of(name), 0, 0);
    }
    if (!families.count)
        return;
    AUTO_MAP struct map by_name = {0};
    vector_each (row, &builder->functions) {
        const char *name = name_of(builder, row);
        if (!name || row->owner || map_get(&families, family_of(name), 0) == MAP_NONE)
            continue;
        uint32_t *index = map_at(&by_name, key_of(name, NULL), row->path);
        *index = *index == MAP_NONE ? (uint32_t)(row - builder->functions.items) : SEVERAL;
    }
    link_cold_parts(builder, &by_name);
    join_global_clones(builder, &by_name);
}

void families_remember(const struct syms_builder *builder, struct family_paths *before)
{
    vector_each (row, &builder->functions) {
        vector_push(&before->of_rows, row->path);
        vector_push(&before->starts, row->start);
    }
}

static bool path_before(const struct family_paths *before, uint64_t start, uint32_t *path)
{
    size_t count = u64_count_at_most(before->starts.items, before->starts.count, start);
    if (!count || before->starts.items[count - 1] != start)
        return false;
    *path = before->of_rows.items[count - 1];
    return true;
}

void families_share_paths(struct syms_builder *builder, struct family_paths *before)
{
    AUTO_MAP struct map paths = {0};
    uint32_t old;
    vector_each (row, &builder->functions) {
        if (!row->name || !path_before(before, row->start, &old) || old == row->path)
            continue;
        uint32_t *path = map_at(&paths, family_of(name_of(builder, row)), old);
        *path = *path == MAP_NONE || *path == row->path ? row->path : SEVERAL;
    }
    vector_each (row, &builder->functions) {
        if (!paths.count || !row->name || !path_before(before, row->start, &old) ||
            old != row->path)
            continue;
        uint32_t path = map_get(&paths, family_of(name_of(builder, row)), old);
        if (path < SEVERAL)
            row->path = path;
    }
    vector_free(&before->of_rows);
    vector_free(&before->starts);
}

static bool holds_any(const struct syms_function_row *row, const u64_vector *addresses)
{
    size_t count =
        u64_count_at_most(addresses->items, addresses->count, row->start + row->size - 1);
    return count && addresses->items[count - 1] >= row->start;
}

void families_add_parts(const struct syms_builder *builder, u64_vector *addresses)
{
    AUTO_MAP struct map sampled = {0};
    vector_each (row, &builder->functions)
        if (holds_any(row, addresses))
            map_intern(&sampled, row->owner ? row->owner : row->start, 0, 0);
    vector_each (row, &builder->functions) {
        if (row->owner && map_get(&sampled, row->owner, 0) != MAP_NONE) {
            vector_push(addresses, row->start);
            vector_push(addresses, row->owner);
        }
    }
    u64_vector_sort_unique(addresses);
}
