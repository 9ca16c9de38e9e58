/* The mappings of a running process, from /proc/PID/maps. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

struct proc_mapping {
    uint64_t start, end, offset;
    bool readable, writable, executable, shared;
    uint32_t major, minor;
    uint64_t inode;
    /*
     * As a perf mapping record has it: a newline is a newline, and " (deleted)" is still there. ""
     * for anonymous memory.
     */
    const char *path;
};

/* What the callback receives lasts until it returns. Its error stops the reading. */
typedef struct error *proc_maps_visit(void *context, const struct proc_mapping *mapping);

/* Streams the file. The error's errnum tells a process that is gone from one that is forbidden. */
struct error *proc_maps_read(uint32_t pid, proc_maps_visit *visit, void *context) MUST_CHECK;
/* The same for text in memory. A line that cannot be read is an error that gives its number. */
struct error *proc_maps_parse(struct bytes text, proc_maps_visit *visit, void *context) MUST_CHECK;

/* The length of `path` without the kernel's " (deleted)". */
size_t proc_maps_live_length(const char *path);
