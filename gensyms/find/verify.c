#include "gensyms/find/verify.h"

#include "common/base/hash.h"

bool verify_debuglink(const struct identity *wanted, const struct elf_object *object)
{
    return wanted->has_debuglink &&
           hash_crc32(0, object->raw.data, object->raw.size) == wanted->debuglink_crc;
}

struct error *verify_object(const struct identity *wanted, struct elf_object *object, bool *matches)
{
    const struct identity *found = &object->image.module.identity;
    *matches = false;
    if (found->tag == IDENTITY_BUILD_ID && !identity_same_code(wanted, found))
        return NULL;
    TRY(elf_object_load(object));
    *matches = identity_matches(wanted, found);
    if (*matches || found->tag == IDENTITY_BUILD_ID)
        return NULL;
    bool symbols_differ = wanted->symbols_count && found->symbols_count &&
                          wanted->symbols_digest != found->symbols_digest;
    *matches = !symbols_differ && verify_debuglink(wanted, object);
    return NULL;
}
