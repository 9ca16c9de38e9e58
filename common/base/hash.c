#include "common/base/hash.h"

#include <zlib.h>

#include "common/base/cursor.h"

/* zstd holds XXH64 but does not export it, and a vendor's sysroot rarely has libxxhash. */
#define PRIME1 UINT64_C(0x9e3779b185ebca87)
#define PRIME2 UINT64_C(0xc2b2ae3d27d4eb4f)
#define PRIME3 UINT64_C(0x165667b19e3779f9)
#define PRIME4 UINT64_C(0x85ebca77c2b2ae63)
#define PRIME5 UINT64_C(0x27d4eb2f165667c5)

static uint64_t rotate(uint64_t value, unsigned by)
{
    return value << by | value >> (64 - by);
}

static uint64_t absorb(uint64_t state, uint64_t word)
{
    return rotate(state + word * PRIME2, 31) * PRIME1;
}

static uint64_t hash_stripes(struct cursor *in, uint64_t seed)
{
    uint64_t lanes[4] = {seed + PRIME1 + PRIME2, seed + PRIME2, seed, seed - PRIME1};
    while (cursor_left(in) >= 32) {
        lanes[0] = absorb(lanes[0], cursor_u64(in));
        lanes[1] = absorb(lanes[1], cursor_u64(in));
        lanes[2] = absorb(lanes[2], cursor_u64(in));
        lanes[3] = absorb(lanes[3], cursor_u64(in));
    }
    uint64_t hash =
        rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
    for (size_t i = 0; i < 4; i++)
        hash = (hash ^ absorb(0, lanes[i])) * PRIME1 + PRIME4;
    return hash;
}

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed)
{
    struct cursor in = cursor_over((struct bytes){data, size});
    uint64_t hash = (size >= 32 ? hash_stripes(&in, seed) : seed + PRIME5) + size;
    while (cursor_left(&in) >= 8)
        hash = rotate(hash ^ absorb(0, cursor_u64(&in)), 27) * PRIME1 + PRIME4;
    if (cursor_left(&in) >= 4)
        hash = rotate(hash ^ cursor_u32(&in) * PRIME1, 23) * PRIME2 + PRIME3;
    while (cursor_left(&in))
        hash = rotate(hash ^ cursor_u8(&in) * PRIME5, 11) * PRIME1;
    hash = (hash ^ hash >> 33) * PRIME2;
    hash = (hash ^ hash >> 29) * PRIME3;
    return hash ^ hash >> 32;
}

uint32_t hash_crc32(uint32_t crc, const void *data, size_t size)
{
    for (const uint8_t *at = data; size;) {
        uInt piece = (uInt)MIN_OF(size, (size_t)1 << 30);
        crc = (uint32_t)crc32(crc, at, piece);
        at += piece;
        size -= piece;
    }
    return crc;
}
