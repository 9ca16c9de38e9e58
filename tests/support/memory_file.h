/* Files that exist only in memory, for handing bytes to code that takes a descriptor or a path. */
#pragma once

#include "common/base/buffer.h"
#include "formats/trc/writer.h"

struct memory_file {
    int fd; /* at offset 0 */
    char path[32];
};

struct memory_file memory_file_of(struct bytes contents);
void memory_file_close(struct memory_file *file);
#define AUTO_MEMORY_FILE CLEANUP(memory_file_close)

/* A sink that appends the trace to `out`. */
struct trc_sink sink_into(struct buffer *out);
