/* Reading the code of running processes. */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"

/* Keeps the last process's memory open between reads. A zeroed one is closed. */
struct process_memory {
    uint32_t pid;
    int fd;
    bool refused; /* that memory was forbidden, as opposed to gone */
};

bool process_memory_read(struct process_memory *memory, uint32_t pid, uint64_t address, void *out,
                         size_t size);
/* Call it often: the descriptor goes stale when the process execs. */
void process_memory_close(struct process_memory *memory);

/* A copy of the vDSO that a process maps at `address`, held by `arena`. Empty on failure. */
struct bytes process_memory_copy_vdso(uint32_t pid, uint64_t address, size_t size,
                                      struct arena *arena);
