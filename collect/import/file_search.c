#include "collect/import/file_search.h"

#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/base/text.h"
#include "common/target/elf_image.h"

#define DEPTH_MAX 64
#define AMBIGUOUS (MAP_NONE - 1)

void file_search_free(struct file_search *search)
{
    vector_free(&search->paths);
    map_free(&search->by_build_id);
    map_free(&search->by_name);
    arena_free(&search->text);
}

static uint64_t key_of(struct bytes bytes)
{
    return hash_bytes(bytes.data, bytes.size, 0);
}

static void add_file(struct file_search *search, const char *path)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int fd = -1;
    struct elf_image image;
    if (error_discard(input_open_regular(path, 0, &fd, NULL)) ||
        !elf_image_is_at(elf_source_file(fd, 0)) ||
        error_discard(elf_image_read(elf_source_file(fd, 0), ELF_HEADERS_ONLY, &arena, &image)) ||
        image.debug_only)
        return;
    const struct identity *identity = &image.module.identity;
    uint32_t index = (uint32_t)search->paths.count, same_code = index;
    vector_push(&search->paths, arena_string(&search->text, path));
    if (identity->size)
        same_code = map_intern(&search->by_build_id,
                               key_of((struct bytes){identity->bytes, identity->size}), 0, index);
    uint32_t *named = map_at(&search->by_name, key_of(text_bytes(text_base_name(path))), 0);
    *named = *named == MAP_NONE || *named == same_code ? same_code : AMBIGUOUS;
}

static void add_tree(struct file_search *search, const char *path, struct map *visited,
                     unsigned depth)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    if (S_ISREG(status.st_mode))
        add_file(search, path);
    uint32_t next = (uint32_t)visited->count;
    if (!S_ISDIR(status.st_mode) || depth == DEPTH_MAX ||
        map_intern(visited, status.st_dev, status.st_ino, next) != next)
        return;
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector entries = {0};
    error_discard(input_list_directory(path, "", &arena, &entries));
    vector_each (entry, &entries)
        add_tree(search, *entry, visited, depth + 1);
}

static const char *look_up(struct file_search *search, const struct map *index, struct bytes key)
{
    if (!search->listed) {
        AUTO_MAP struct map visited = {0};
        vector_each (directory, search->directories)
            add_tree(search, *directory, &visited, 0);
        search->listed = true;
    }
    uint32_t found = map_get(index, key_of(key), 0);
    return found < AMBIGUOUS ? search->paths.items[found] : NULL;
}

const char *file_search_by_build_id(struct file_search *search, struct bytes build_id)
{
    return look_up(search, &search->by_build_id, build_id);
}

const char *file_search_by_name(struct file_search *search, const char *name)
{
    return look_up(search, &search->by_name, text_bytes(name));
}
