/* Hashes and checksums. The formats store their values, so they are the same on every machine. */
#pragma once

#include "common/base/memory.h"

/* XXH64. */
uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);
/* The CRC-32 of zlib and of .gnu_debuglink. Start from 0. */
uint32_t hash_crc32(uint32_t crc, const void *data, size_t size);
