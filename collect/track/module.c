#include "collect/track/module.h"

#include "common/base/text.h"

struct module *module_new(uint64_t key, enum module_kind kind, const char *path,
                          const struct record_mmap *mapped)
{
    struct module *module = must_calloc(1, sizeof *module);
    module->traced.key = key;
    module->traced.info.kind = kind;
    module->traced.info.path = must_strdup(path);
    module->references = 1;
    module->file.fd = -1;
    if (mapped)
        module->mapped = *mapped;
    module->mapped.path = must_strdup(mapped ? mapped->path : path);
    module->mapped.module = NULL;
    module->own_path = (char *)module->traced.info.path;
    return module;
}

struct module *module_hold(struct module *module)
{
    module->references++;
    return module;
}

void module_release(struct module *module)
{
    if (!module || --module->references)
        return;
    memory_close_at(&module->file.fd);
    arena_free(&module->storage);
    free((char *)module->mapped.path);
    free(module->own_path);
    free(module);
}

bool module_path_is_library(const char *path)
{
    const char *name = text_base_name(path);
    return text_ends_with(name, ".so") || strstr(name, ".so.");
}
