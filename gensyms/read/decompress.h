/* xz, zstd and gzip, as kernel modules and MiniDebugInfo use them. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

#define DECOMPRESS_MAGIC_SIZE 6

bool decompress_recognises(struct bytes start);
/* Fills an empty `out`. More than `limit` bytes is an error. */
struct error *decompress(struct bytes packed, size_t limit, struct buffer *out) MUST_CHECK;
/* The length of `name` without a final .xz, .zst or .gz. */
size_t decompress_plain_length(const char *name);
