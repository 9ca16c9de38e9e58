/* Turns payloads into chunks. A zeroed packer is ready; build a payload in it, then pack it. */
#pragma once

#include "common/base/vector.h"
#include "formats/container/layout.h"

struct packer {
    struct buffer payload;
    u32_vector cuts;
    struct ZSTD_CCtx_s *compressor;
};

void packer_free(struct packer *packer);

/* Says that the bytes to come are of another sort, so that they get their own entropy tables. */
void packer_cut(struct packer *packer);
/* Appends the payload to `out` as a chunk, empties it, and returns the stored bytes' checksum. */
uint32_t packer_pack(struct packer *packer, uint32_t type, struct buffer *out);
/* The most that a payload of `size` bytes can take as a chunk. */
uint64_t packer_bound(uint64_t size);

void container_put_header(enum container_kind kind, struct buffer *out);
