#include "formats/trc/tags.h"

#include "common/base/text.h"

struct error *trc_tags_add(string_vector *tags, const char *typed, struct arena *arena)
{
    const char *equals = strchr(typed, '=');
    struct bytes key =
        text_trim((struct bytes){(const uint8_t *)typed, equals ? (size_t)(equals - typed) : 0});
    if (strlen(typed) > TRC_TAG_SIZE_MAX || tags->count == TRC_TAGS_MAX)
        return error_usage("--tag takes at most %d tags, of up to %d bytes each", TRC_TAGS_MAX,
                           TRC_TAG_SIZE_MAX);
    if (!equals || !key.size)
        return error_usage("--tag takes KEY=VALUE, such as firmware=2.1, not '%s'", typed);
    struct bytes value = text_trim(text_bytes(equals + 1));
    vector_push(tags, arena_format(arena, "%.*s=%.*s", (int)key.size, (const char *)key.data,
                                   (int)value.size, (const char *)value.data));
    return NULL;
}
