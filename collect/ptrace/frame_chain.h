/* Follows a stopped thread's frame pointers, as the kernel does for perf events. */
#pragma once

#include "collect/track/record.h"

#define FRAME_CHAIN_MAX 127

/* `memory` is the thread's /proc file. The chain starts with the program counter. */
size_t frame_chain_read(const struct user_state *user, int memory, uint64_t chain[FRAME_CHAIN_MAX]);
