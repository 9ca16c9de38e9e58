#include "common/base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/leftovers.h"
#include "common/base/text.h"

enum {
    FIFO_READER_TRIES = 100,
    FIFO_READER_PAUSE_MS = 20
};

/* The descriptor of this process that `path` spells, or -1. */
static int descriptor_named(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
        return STDOUT_FILENO;
    if (!strcmp(path, "/dev/stderr"))
        return STDERR_FILENO;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        uint64_t number;
        if (text_starts_with(path, folders[i]) &&
            text_parse_decimal(text_bytes(path + strlen(folders[i])), &number) && number <= INT_MAX)
            return (int)number;
    }
    return -1;
}

static struct error *open_in_place(const char *path, const struct stat *seen, int *fd)
{
    bool fifo = S_ISFIFO(seen->st_mode);
    if (S_ISDIR(seen->st_mode))
        return error_errno(EISDIR, "cannot write %s", path);
    if (fifo && seen->st_uid != geteuid())
        return error_new("cannot write %s: it is another user's FIFO", path);
    if (!fifo && !(S_ISCHR(seen->st_mode) && text_starts_with(path, "/dev/")))
        return error_new("cannot write %s: it is not a regular file", path);

    AUTO_CLOSE int opened = -1;
    for (int tries = 1;; tries++) {
        opened = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);
        if (opened >= 0 || errno != ENXIO || !fifo)
            break;
        if (tries == FIFO_READER_TRIES)
            return error_new("cannot write %s: it is a FIFO that nobody is reading", path);
        poll(NULL, 0, FIFO_READER_PAUSE_MS);
    }
    struct stat status;
    if (opened < 0 || fstat(opened, &status) < 0)
        return error_errno(errno, "cannot write %s", path);
    if (status.st_dev != seen->st_dev || status.st_ino != seen->st_ino)
        return error_new("cannot write %s: it was replaced while being opened", path);
    fcntl(opened, F_SETFL, 0);
    *fd = take_fd(&opened);
    return NULL;
}

struct error *output_open(const char *path, struct output_file *file)
{
    *file = (struct output_file){.fd = -1, .stream = true};
    struct stat status;
    int descriptor = descriptor_named(path);
    if (descriptor >= 0) {
        file->fd = fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
    } else if (!lstat(path, &status) && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) {
        TRY(open_in_place(path, &status, &file->fd));
    } else {
        const char *name = text_base_name(path);
        if (!*name)
            return error_errno(ENOENT, "cannot write %s", path);
        AUTO_FREE char *temporary =
            must_format("%.*s.%.100s.XXXXXX", (int)(name - path), path, name);
        file->fd = leftovers_create(temporary);
        file->stream = false;
        if (file->fd >= 0)
            file->temporary = TAKE(temporary);
    }
    if (file->fd < 0)
        return error_errno(errno, "cannot write %s", path);
    file->path = must_strdup(path);
    return NULL;
}

/* Returns 0 or an errno. */
static int write_everything(int fd, const char *data, size_t size)
{
    while (size) {
        ssize_t count = write(fd, data, size);
        if (count >= 0) {
            data += count;
            size -= (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

struct error *output_write_fd(int fd, const void *data, size_t size)
{
    int errnum = write_everything(fd, data, size);
    return errnum ? error_errno(errnum, "cannot write") : NULL;
}

struct error *output_write(struct output_file *file, const void *data, size_t size)
{
    int errnum = write_everything(file->fd, data, size);
    if (!errnum)
        return NULL;
    return error_errno(errnum, "cannot write %s",
                       strcmp(file->path, "-") ? file->path : "standard output");
}

struct error *output_publish(struct output_file *file, enum output_replace how)
{
    if (!file->temporary)
        return NULL;
    AUTO_FREE char *old = must_format("%s.old", file->path);
    struct stat status;
    bool keep = how == OUTPUT_KEEP_OLD && !lstat(file->path, &status) && S_ISREG(status.st_mode) &&
                status.st_size;
    if (keep && rename(file->path, old) < 0)
        return error_errno(errno, "cannot keep %s as %s", file->path, old);
    if (rename(file->temporary, file->path) < 0) {
        int errnum = errno;
        if (keep)
            rename(old, file->path);
        return error_errno(errnum, "cannot write %s", file->path);
    }
    leftovers_forget(file->temporary);
    free(TAKE(file->temporary));
    return NULL;
}

void output_close(struct output_file *file)
{
    if (!file->path)
        return;
    memory_close_at(&file->fd);
    if (file->temporary) {
        unlink(file->temporary);
        leftovers_forget(file->temporary);
    }
    free(TAKE(file->temporary));
    free(TAKE(file->path));
}

struct error *output_make_folders(const char *folder)
{
    AUTO_FREE char *path = must_format("%s/", folder);
    struct stat status;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        if (stat(path, &status) < 0 && mkdir(path, 0777) < 0 && errno != EEXIST)
            return error_errno(errno, "cannot create the directory %s", path);
        *slash = '/';
    }
    return NULL;
}
