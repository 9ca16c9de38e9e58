#include "common/base/input_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "common/base/arena.h"
#include "common/base/text.h"

enum {
    FIFO_WRITER_WAIT_MS = 2000
};

static const char *type_name(mode_t mode)
{
    if (S_ISDIR(mode))
        return "a directory";
    if (S_ISFIFO(mode))
        return "a FIFO";
    return S_ISSOCK(mode) ? "a socket" : "a device";
}

static struct error *check_type(const char *path, mode_t mode, bool allow_fifo)
{
    if (S_ISREG(mode) || (allow_fifo && S_ISFIFO(mode)))
        return NULL;
    return error_new("%s is %s, not a regular file", path, type_name(mode));
}

/* Opening some devices has effects, so the type is checked before as well as after. */
static struct error *open_checked(const char *path, int flags, bool allow_fifo, int *fd,
                                  struct stat *status)
{
    if (stat(path, status) < 0)
        return error_errno(errno, "cannot open %s", path);
    TRY(check_type(path, status->st_mode, allow_fifo));
    AUTO_CLOSE int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
    if (opened < 0 || fstat(opened, status) < 0)
        return error_errno(errno, "cannot open %s", path);
    TRY(check_type(path, status->st_mode, allow_fifo));
    *fd = take_fd(&opened);
    return NULL;
}

struct error *input_open_regular(const char *path, int extra_flags, int *fd, struct stat *status)
{
    struct stat unwanted;
    return open_checked(path, extra_flags, false, fd, status ? status : &unwanted);
}

struct error *input_open_stream(const char *path, int *fd)
{
    if (!strcmp(path, "-")) {
        *fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
        return *fd < 0 ? error_errno(errno, "cannot read standard input") : NULL;
    }
    struct stat status = {0};
    TRY(open_checked(path, 0, true, fd, &status));
    if (S_ISFIFO(status.st_mode)) {
        /* A writer started just before us may not have opened its end yet. */
        poll(&(struct pollfd){.fd = *fd, .events = POLLIN}, 1, FIFO_WRITER_WAIT_MS);
        fcntl(*fd, F_SETFL, 0);
    }
    return NULL;
}

struct error *input_read(int fd, void *out, size_t size, size_t *got)
{
    for (*got = 0; *got < size;) {
        ssize_t count = read(fd, (char *)out + *got, size - *got);
        if (count > 0)
            *got += (size_t)count;
        else if (!count)
            break;
        else if (errno != EINTR)
            return error_errno(errno, "cannot read");
    }
    return NULL;
}

struct error *input_read_at(int fd, uint64_t offset, void *out, size_t size)
{
    for (size_t got = 0; got < size;) {
        ssize_t count = pread(fd, (char *)out + got, size - got, (off_t)(offset + got));
        if (count > 0)
            got += (size_t)count;
        else if (!count)
            return error_new("the file ends early");
        else if (errno != EINTR)
            return error_errno(errno, "cannot read");
    }
    return NULL;
}

struct error *input_read_all(int fd, size_t limit, struct buffer *out)
{
    struct stat status;
    size_t step = 4096;
    if (!fstat(fd, &status) && status.st_size > 0)
        step = (size_t)MIN_OF((uint64_t)status.st_size, MIN_OF(limit, SIZE_MAX / 2)) + 1;
    for (size_t total = 0;; step = MIN_OF(total, (size_t)1 << 20)) {
        size_t got;
        TRY(input_read(fd, buffer_reserve(out, step), step, &got));
        out->size += got;
        total += got;
        if (total > limit)
            return error_new("it is larger than the limit of %zu bytes", limit);
        if (got < step)
            return NULL;
    }
}

struct error *input_read_file(const char *path, size_t limit, struct buffer *out)
{
    AUTO_CLOSE int fd = -1;
    TRY(input_open_regular(path, 0, &fd, NULL));
    return error_wrap(input_read_all(fd, limit, out), "%s", path);
}

char *input_first_line(const char *path)
{
    AUTO_BUFFER struct buffer contents = {0};
    if (error_discard(input_read_file(path, 1 << 20, &contents)))
        return NULL;
    const char *text = buffer_text(&contents);
    return must_strndup(text, strcspn(text, "\n"));
}

static int compare_paths(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

struct error *input_list_directory(const char *directory, const char *suffix, struct arena *arena,
                                   string_vector *paths)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return error_errno(errno, "cannot list %s", directory);
    size_t first = paths->count;
    const char *slash = text_ends_with(directory, "/") ? "" : "/";
    for (struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") && strcmp(name, "..") && text_ends_with(name, suffix))
            vector_push(paths, arena_format(arena, "%s%s%s", directory, slash, name));
    }
    closedir(listing);
    if (paths->count > first)
        qsort(paths->items + first, paths->count - first, sizeof *paths->items, compare_paths);
    return NULL;
}

bool input_is_directory(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}
