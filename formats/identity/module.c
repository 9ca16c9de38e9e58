/* The half of identity.h that describes a module. */
#include "formats/identity/identity.h"

#include <elf.h>

const char *module_kind_name(enum module_kind kind)
{
    static const char *const names[] = {"unknown", "user", "shared", "kernel", "kmod", "generated"};
    return names[kind];
}

bool module_is_addressed(enum module_kind kind)
{
    return kind == MODULE_KERNEL || kind == MODULE_KMOD || kind == MODULE_GENERATED;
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

void module_encode(const struct module_info *module, struct buffer *out)
{
    size_t count = MIN_OF(module->segment_count, MODULE_SEGMENTS_MAX);
    identity_encode(&module->identity, out);
    buffer_put_uvar(out, module->kind);
    buffer_put_string(out, module->path);
    buffer_put_uvar(out, module->machine);
    buffer_put_uvar(out, module->bits);
    buffer_put_uvar(out, module->big_endian);
    buffer_put_uvar(out, count);
    for (size_t i = 0; i < count; i++) {
        const struct module_segment *segment = &module->segments[i];
        buffer_put_uvar(out, segment->offset);
        buffer_put_uvar(out, segment->address);
        buffer_put_uvar(out, segment->size);
        buffer_put_uvar(out, segment->flags);
        buffer_put_string(out, segment->name);
    }
}

void module_decode(struct cursor *in, struct arena *arena, struct module_info *module)
{
    identity_decode(in, &module->identity);
    module->kind = (enum module_kind)cursor_uvar_max(in, MODULE_GENERATED);
    module->path = arena_string(arena, cursor_string(in));
    module->machine = (uint16_t)cursor_uvar_max(in, UINT16_MAX);
    module->bits = (uint8_t)cursor_uvar_max(in, 64);
    module->big_endian = cursor_uvar_max(in, 1);
    module->segment_count = cursor_count(in, MODULE_SEGMENTS_MAX);
    struct module_segment *segments = arena_alloc(arena, module->segment_count, sizeof *segments);
    for (size_t i = 0; i < module->segment_count; i++) {
        segments[i].offset = cursor_uvar(in);
        segments[i].address = cursor_uvar(in);
        segments[i].size = cursor_uvar(in);
        segments[i].flags = cursor_uvar32(in);
        const char *name = cursor_string(in);
        segments[i].name = *name ? arena_string(arena, name) : "";
    }
    module->segments = segments;
}
