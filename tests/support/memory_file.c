#include "tests/support/memory_file.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/output_file.h"

struct memory_file memory_file_of(struct bytes contents)
{
    struct memory_file file = {.fd = memfd_create("test", MFD_CLOEXEC)};
    if (file.fd < 0 || error_discard(output_write_fd(file.fd, contents.data, contents.size)) ||
        lseek(file.fd, 0, SEEK_SET))
        abort();
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

void memory_file_close(struct memory_file *file)
{
    memory_close_at(&file->fd);
}

static struct error *append_chunk(void *context, enum trc_role role, struct bytes chunk)
{
    (void)role;
    buffer_append(context, chunk.data, chunk.size);
    return NULL;
}

struct trc_sink sink_into(struct buffer *out)
{
    return (struct trc_sink){append_chunk, out};
}
