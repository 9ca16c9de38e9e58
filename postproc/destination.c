#include "postproc/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "formats/container/kind.h"

#define STREAM_BUFFER_SIZE (64 << 10)

static struct error *check_replaceable(const char *path, const struct format *format)
{
    AUTO_CLOSE int fd = -1;
    if (!strcmp(path, "-") || error_discard(input_open_regular(path, 0, &fd, NULL)))
        return NULL;
    enum container_kind kind = container_kind_of_file(fd);
    if (kind == CONTAINER_OTHER || (kind == CONTAINER_TRC && format->traits & FORMAT_TRACE))
        return NULL;
    return error_new("%s is a %s, and would be lost; give -o another name", path,
                     kind == CONTAINER_TRC ? "trace" : "snapshot");
}

struct error *destination_open(struct destination *destination, const char *path,
                               const struct format *format)
{
    path = path ? path : "-";
    TRY(check_replaceable(path, format));
    TRY(output_open(path, &destination->file));
    if (format->traits & FORMAT_BINARY && isatty(destination->file.fd))
        return error_usage("--format %s is binary; give -o FILE", format->name);
    AUTO_CLOSE int fd = fcntl(destination->file.fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    destination->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!destination->stream)
        return error_errno(errno, "cannot write to %s", path);
    take_fd(&fd);
    destination->buffer = must_malloc(STREAM_BUFFER_SIZE);
    setvbuf(destination->stream, destination->buffer, _IOFBF, STREAM_BUFFER_SIZE);
    destination->holds_trace = format->traits & FORMAT_TRACE;
    return NULL;
}

struct error *destination_finish(struct destination *destination)
{
    const char *path = destination->file.path;
    /* The stream keeps no error number, but a write that failed before will fail here too. */
    if (fflush(destination->stream) || ferror(destination->stream))
        return error_errno(errno ? errno : EIO, "cannot write to %s",
                           strcmp(path, "-") ? path : "standard output");
    return output_publish(&destination->file,
                          destination->holds_trace ? OUTPUT_KEEP_OLD : OUTPUT_REPLACE);
}

void destination_close(struct destination *destination)
{
    if (destination->stream)
        fclose(TAKE(destination->stream));
    free(TAKE(destination->buffer));
    output_close(&destination->file);
}
