/* Opening and reading files whose names or contents someone else may control. */
#pragma once

#include <sys/stat.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/vector.h"

/*
 * Opens a regular file for reading, close-on-exec. Anything else is refused without blocking on it.
 * `extra_flags` may hold O_NOFOLLOW, and `status` may be NULL.
 */
struct error *input_open_regular(const char *path, int extra_flags, int *fd, struct stat *status)
    MUST_CHECK;
/*
 * Opens a file that the user named: a regular file, "-" for standard input, or a pipe. A FIFO that
 * nobody is writing to reads as empty instead of blocking. Devices and directories are refused.
 */
struct error *input_open_stream(const char *path, int *fd) MUST_CHECK;

/* Reads until `size` bytes have come or the file ends. */
struct error *input_read(int fd, void *out, size_t size, size_t *got) MUST_CHECK;
/* Reads exactly `size` bytes at `offset`. */
struct error *input_read_at(int fd, uint64_t offset, void *out, size_t size) MUST_CHECK;
/* Appends the rest of the file. More than `limit` bytes is an error. */
struct error *input_read_all(int fd, size_t limit, struct buffer *out) MUST_CHECK;
/* The same for a regular file by name, which includes those of /proc and /sys. */
struct error *input_read_file(const char *path, size_t limit, struct buffer *out) MUST_CHECK;
/* A small file's first line, without its end, for the caller to free; NULL when unreadable. */
char *input_first_line(const char *path);

/* Appends the sorted paths of the entries of `directory` that end in `suffix`, held by `arena`. */
struct arena;
struct error *input_list_directory(const char *directory, const char *suffix, struct arena *arena,
                                   string_vector *paths) MUST_CHECK;
bool input_is_directory(const char *path);
