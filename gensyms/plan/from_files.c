#include "gensyms/plan/from_files.h"

#include <elf.h>

#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/target/elf_image.h"

typedef VECTOR(struct module_info) module_vector;

/* The copy with code and the fullest symbol table stands for the others. */
static void add_copy(module_vector *modules, struct map *seen, const struct module_info *copy)
{
    const struct identity *identity = &copy->identity;
    uint64_t key = hash_bytes(identity->bytes, identity->size, 0);
    for (uint64_t attempt = 0;; attempt++) {
        uint32_t index = map_intern(seen, key, attempt, (uint32_t)modules->count);
        if (index == modules->count)
            vector_push(modules, *copy);
        struct module_info *known = &modules->items[index];
        if (!known || !identity_matches(&known->identity, identity))
            continue;
        if (copy->segment_count &&
            (!known->segment_count || identity->symbols_count > known->identity.symbols_count))
            *known = *copy;
        return;
    }
}

void plan_from_files(struct plan *plan, const string_vector *paths)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR module_vector modules = {0};
    AUTO_MAP struct map seen = {0};
    vector_each (path, paths) {
        AUTO_CLOSE int fd = -1;
        struct elf_image image;
        if (error_discard(input_open_regular(*path, 0, &fd, NULL)) ||
            error_discard(elf_image_read(elf_source_file(fd, 0), ELF_IDENTIFY, &arena, &image)) ||
            (image.type != ET_EXEC && image.type != ET_DYN) || !image.module.identity.size)
            continue;
        AUTO_FREE char *whole = realpath(*path, NULL);
        image.module.path = arena_string(&arena, whole ? whole : *path);
        image.module.segment_count *= !image.debug_only;
        add_copy(&modules, &seen, &image.module);
    }
    vector_each (module, &modules)
        plan_add(plan, module)->everything = true;
}
