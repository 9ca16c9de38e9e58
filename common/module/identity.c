#include "common/module/identity.h"

#include <inttypes.h>

#include "common/base/hash.h"

struct identity identity_make(enum identity_tag tag, const void *bytes, size_t size)
{
    struct identity identity = {.tag = tag, .size = (uint8_t)MIN_OF(size, IDENTITY_BYTES_MAX)};
    if (size)
        memcpy(identity.bytes, bytes, identity.size);
    return identity;
}

struct identity identity_generated(const uint8_t run_id[RUN_ID_SIZE], uint64_t process_serial)
{
    uint8_t bytes[RUN_ID_SIZE + 8];
    memcpy(bytes, run_id, RUN_ID_SIZE);
    store_le(bytes + RUN_ID_SIZE, process_serial, 8);
    return identity_make(IDENTITY_GENERATED, bytes, sizeof bytes);
}

struct identity identity_unverified(const char *host, const char *path)
{
    uint8_t bytes[16];
    store_le(bytes, hash_bytes(host, strlen(host), 0), 8);
    store_le(bytes + 8, hash_bytes(path, strlen(path), 0), 8);
    return identity_make(IDENTITY_UNVERIFIED, bytes, sizeof bytes);
}

/* A debug file knows where the code is, but not its bytes. */
static bool code_differs(const struct identity *a, const struct identity *b)
{
    uint64_t difference = a->code_digest ^ b->code_digest;
    bool both_have_bytes = (uint32_t)a->code_digest && (uint32_t)b->code_digest;
    return a->code_digest && b->code_digest && (both_have_bytes ? difference : difference >> 32);
}

bool identity_same_code(const struct identity *a, const struct identity *b)
{
    return a->tag == b->tag && a->size == b->size && !memcmp(a->bytes, b->bytes, a->size) &&
           !code_differs(a, b);
}

bool identity_equal(const struct identity *a, const struct identity *b)
{
    return identity_same_code(a, b) && a->load_address == b->load_address &&
           a->code_digest == b->code_digest && a->symbols_digest == b->symbols_digest &&
           a->symbols_count == b->symbols_count && a->has_debuglink == b->has_debuglink &&
           a->debuglink_crc == b->debuglink_crc;
}

uint64_t identity_hash(const struct identity *identity)
{
    uint64_t seed =
        identity->tag + identity->load_address + identity->code_digest + identity->symbols_digest;
    return hash_bytes(identity->bytes, identity->size, seed);
}

static bool symbols_differ(const struct identity *a, const struct identity *b)
{
    return a->symbols_digest && b->symbols_digest && a->symbols_digest != b->symbols_digest;
}

static bool kernels_match(const struct identity *a, const struct identity *b)
{
    if (a->load_address != b->load_address)
        return false;
    bool both_built = a->size && b->size;
    if (both_built && !identity_same_code(a, b))
        return false;
    /* With hidden addresses, the digest is all that tells one boot from another. */
    return (both_built && a->load_address) || !symbols_differ(a, b);
}

bool identity_matches(const struct identity *a, const struct identity *b)
{
    if (a->tag != b->tag || a->tag == IDENTITY_NONE)
        return false;
    if (a->tag == IDENTITY_KERNEL)
        return kernels_match(a, b);
    if (!identity_same_code(a, b))
        return false;
    /* Linkers leave the symbol table out of a build id, but `strip -x` only shortens it. */
    if (a->tag == IDENTITY_BUILD_ID && a->symbols_count != b->symbols_count)
        return true;
    return !symbols_differ(a, b);
}

void identity_describe(const struct identity *identity, struct buffer *out)
{
    static const char *const labels[] = {
        [IDENTITY_NONE] = "no identity",      [IDENTITY_BUILD_ID] = "build id",
        [IDENTITY_CONTENT] = "content hash",  [IDENTITY_GENERATED] = "generated",
        [IDENTITY_UNVERIFIED] = "unverified", [IDENTITY_KERNEL] = "build id",
    };
    buffer_append_text(out, labels[identity->tag]);
    if (identity->tag != IDENTITY_NONE)
        buffer_append_text(out, identity->size ? " " : " unknown");
    for (size_t i = 0; i < identity->size; i++)
        buffer_printf(out, "%02x", identity->bytes[i]);
    if (identity->tag == IDENTITY_KERNEL)
        buffer_printf(out, " at 0x%" PRIx64, identity->load_address);
    if (identity->code_digest)
        buffer_printf(out, " and code %016" PRIx64, identity->code_digest);
    if (identity->symbols_digest)
        buffer_printf(out, " with symbols %016" PRIx64, identity->symbols_digest);
}
