/* The half of identity.h that describes a module. */
#include "common/module/identity.h"

#include <elf.h>

const char *module_kind_name(enum module_kind kind)
{
    static const char *const names[] = {"unknown", "user",      "shared",     "kernel",
                                        "kmod",    "generated", "interpreted"};
    return names[kind];
}

bool module_is_addressed(enum module_kind kind)
{
    return kind == MODULE_KERNEL || kind == MODULE_KMOD || kind == MODULE_GENERATED ||
           kind == MODULE_INTERPRETED;
}

bool module_address_of(const struct module_info *module, uint64_t offset, uint64_t *address)
{
    if (module_is_addressed(module->kind)) {
        *address = offset;
        return true;
    }
    bool found = false;
    for (size_t i = 0; i < module->segment_count; i++) {
        const struct module_segment *segment = &module->segments[i];
        if (offset - segment->offset < segment->size && (!found || segment->flags & PF_X)) {
            *address = segment->address + (offset - segment->offset);
            found = true;
        }
    }
    return found;
}

struct module_info module_copy(const struct module_info *module, struct arena *arena)
{
    struct module_info copy = *module;
    struct module_segment *segments =
        arena_copy(arena, module->segments, module->segment_count * sizeof *segments);
    for (size_t i = 0; i < module->segment_count; i++)
        segments[i].name = arena_string(arena, segments[i].name);
    copy.path = arena_string(arena, module->path);
    copy.segments = segments;
    return copy;
}
