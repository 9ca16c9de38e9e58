#include "collect/track/kernel_space.h"

#include "common/base/text.h"
#include "common/target/kernel.h"

#define LIST_INTERVAL UINT64_C(500000000)
#define LIST_INTERVAL_WHEN_LOST UINT64_C(20000000)
/* An address further than this from _text is more likely a module's than the kernel's own. */
#define KERNEL_TEXT_GUESS (UINT64_C(32) << 20)

void kernel_space_free(struct kernel_space *space)
{
    address_space_free(&space->kernel);
    address_space_free(&space->modules);
}

static void map_module(struct address_space *space, struct module_table *table, uint64_t *keys,
                       enum module_kind kind, const char *path, const struct record_mmap *mapped)
{
    struct module *module = module_new(++table->keys, kind, path, mapped);
    if (kind == MODULE_KERNEL)
        address_space_map(space, keys, module, 0, UINT64_MAX, 0);
    else
        address_space_map(space, keys, module, mapped->start, mapped->size, mapped->start);
    module_release(module);
}

/* perf writes "[NAME]", or the path of a module's file, which may be compressed. */
static char *imported_module_path(const char *path)
{
    if (path[0] == '[')
        return must_format("%.*s.ko", (int)strcspn(path + 1, "]"), path + 1);
    const char *suffix = strstr(text_base_name(path), ".ko");
    return must_format("%.*s.ko", (int)(suffix ? (size_t)(suffix - path) : strlen(path)), path);
}

void kernel_space_add(struct kernel_space *space, struct module_table *table, uint64_t *keys,
                      const struct record_mmap *mapped)
{
    if (text_starts_with(mapped->path, "[kernel.kallsyms")) {
        map_module(&space->kernel, table, keys, MODULE_KERNEL, KERNEL_MODULE_PATH, mapped);
    } else if (mapped->path[0] == '[' || strstr(mapped->path, ".ko")) {
        AUTO_FREE char *path = imported_module_path(mapped->path);
        map_module(&space->modules, table, keys, MODULE_KMOD, path, mapped);
    }
}

static void list_modules(struct kernel_space *space, struct module_table *table, uint64_t *keys)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR kernel_module_vector loaded = {0};
    kernel_list_modules("", &arena, &loaded);
    /* A module that has gone stays until another takes its place: its samples may be on the way. */
    vector_each (module, &loaded) {
        const struct mapping *known = address_space_find(&space->modules, module->start);
        if (known && known->traced.start == module->start &&
            !strcmp(known->module->mapped.path, module->name))
            continue;
        struct record_mmap mapped = {module->start, module->size, .path = module->name};
        map_module(&space->modules, table, keys, MODULE_KMOD,
                   arena_format(&arena, "%s.ko", module->name), &mapped);
    }
}

void kernel_space_update(struct kernel_space *space, struct module_table *table, uint64_t *keys,
                         uint64_t time, uint64_t address)
{
    if (!space->kernel.mappings.count) {
        struct record_mmap unknown = {.path = "[kernel.kallsyms]", .in_kernel = true};
        kernel_space_add(space, table, keys, &unknown);
    }
    if (!module_table_is_live(table))
        return;
    uint64_t text = space->kernel.mappings.items[0]->module->traced.info.identity.load_address;
    uint64_t waited = time - MIN_OF(time, space->listed_at);
    if (!space->listed_at || waited > LIST_INTERVAL ||
        (waited > LIST_INTERVAL_WHEN_LOST && text && address - text > KERNEL_TEXT_GUESS &&
         !address_space_find(&space->modules, address))) {
        list_modules(space, table, keys);
        space->listed_at = time;
    }
}

static void describe_live(struct module *module)
{
    const struct record_mmap *mapped = &module->mapped;
    struct kernel_module loaded = {mapped->path, mapped->start, mapped->size};
    module->traced.info = module->traced.info.kind == MODULE_KERNEL
                              ? kernel_describe("")
                              : kernel_describe_module("", &loaded, &module->storage);
    module->described = true;
}

const struct mapping *kernel_space_resolve(struct kernel_space *space, struct module_table *table,
                                           uint64_t address)
{
    struct mapping *mapping = address_space_find(&space->modules, address);
    if (!mapping)
        mapping = address_space_find(&space->kernel, address);
    if (mapping && !mapping->module->described && module_table_is_live(table))
        describe_live(mapping->module);
    else if (mapping)
        module_table_describe(table, mapping->module);
    return mapping;
}
