/* Getting hold of the very file that a process mapped, wherever its path leads by now. */
#pragma once

#include <sys/stat.h>

#include "collect/track/record.h"

struct mapped_file {
    int fd;     /* owned, or -1 */
    bool found; /* `status` is valid, even if the descriptor has been given up since */
    struct stat status;
};

/*
 * Tries `path` here and inside the process's root, then the process's own handles on the file, and
 * takes the first that has the inode or build id in `mapped`. `path` has no " (deleted)".
 */
struct mapped_file mapped_file_open(uint32_t pid, const char *path,
                                    const struct record_mmap *mapped);
/* Gets a descriptor again, if `path` still leads to the file. */
bool mapped_file_reopen(struct mapped_file *file, const char *path);

/* The same file with the same contents, as far as its size and time tell. */
bool mapped_file_is(const struct mapped_file *file, const struct stat *status);
bool mapped_file_is_at(const struct mapped_file *file, const char *path);
/* Whether the descriptor is open and nothing has been written to the file since. */
bool mapped_file_is_intact(const struct mapped_file *file);
/* Whether the file was last written between that moment of CLOCK_MONOTONIC and now. */
bool mapped_file_written_since(const struct mapped_file *file, uint64_t time);
