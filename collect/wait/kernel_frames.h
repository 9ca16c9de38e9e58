/* The kernel's frames of a blocked thread, which /proc shows to root by name. Zeroed is ready. */
#pragma once

#include "common/base/vector.h"

struct kernel_symbol {
    uint32_t hash; /* of its name */
    uint32_t size;
    uint64_t address;
};

struct kernel_frames {
    VECTOR(struct kernel_symbol) symbols; /* by hash */
};

void kernel_frames_free(struct kernel_frames *frames);
/* Reads the kernel's symbols, which takes a while, if its stacks can be read at all. */
void kernel_frames_prepare(struct kernel_frames *frames);
/* Appends return addresses, innermost first; none unless each has only one possible address. */
void kernel_frames_read(const struct kernel_frames *frames, uint32_t pid, uint32_t tid,
                        u64_vector *chain);
