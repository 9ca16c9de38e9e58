#include "common/target/debug_places.h"

#include "common/base/text.h"

const char *debug_place_by_build_id(struct bytes id, struct arena *arena)
{
    AUTO_BUFFER struct buffer digits = {0};
    for (size_t i = 0; i < id.size; i++)
        buffer_printf(&digits, i ? "%02x" : "%02x/", id.data[i]);
    return arena_format(arena, "/usr/lib/debug/.build-id/%s.debug", buffer_text(&digits));
}

const char *debug_link_name(const char *path, const char *debuglink, struct arena *arena)
{
    return debuglink ? text_base_name(debuglink)
                     : arena_format(arena, "%s.debug", text_base_name(path));
}

void debug_places_by_path(const char *path, const char *link, struct arena *arena,
                          string_vector *places)
{
    int folder = (int)(text_base_name(path) - path);
    vector_push(places, arena_format(arena, "%.*s%s", folder, path, link));
    vector_push(places, arena_format(arena, "%.*s.debug/%s", folder, path, link));
    vector_push(places, arena_format(arena, "/usr/lib/debug%.*s%s", folder, path, link));
    vector_push(places, arena_format(arena, "/usr/lib/debug%s", path));
}
