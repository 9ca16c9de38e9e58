#include "formats/identity/encoding.h"

void identity_encode(const struct identity *identity, struct buffer *out)
{
    buffer_put_uvar(out, identity->tag);
    buffer_put_blob(out, identity->bytes, identity->size);
    buffer_put_uvar(out, identity_stored_number(identity));
    buffer_put_uvar(out, identity->symbols_digest);
    buffer_put_uvar(out, identity->symbols_count);
    buffer_put_uvar(out, identity->has_debuglink ? (uint64_t)identity->debuglink_crc + 1 : 0);
}

void identity_decode(struct cursor *in, struct identity *identity)
{
    enum identity_tag tag = (enum identity_tag)cursor_uvar_max(in, IDENTITY_KERNEL);
    struct bytes bytes = cursor_bytes(in, cursor_uvar_max(in, IDENTITY_BYTES_MAX));
    *identity = identity_make(tag, bytes.data, bytes.size);
    *(tag == IDENTITY_BUILD_ID ? &identity->code_digest : &identity->load_address) =
        cursor_uvar(in);
    identity->symbols_digest = cursor_uvar(in);
    identity->symbols_count = cursor_uvar(in);
    uint64_t debuglink = cursor_uvar_max(in, (uint64_t)UINT32_MAX + 1);
    identity->has_debuglink = debuglink != 0;
    identity->debuglink_crc = debuglink ? (uint32_t)(debuglink - 1) : 0;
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
    module->kind = (enum module_kind)cursor_uvar_max(in, MODULE_INTERPRETED);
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
