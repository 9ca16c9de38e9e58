/*
 * Writing a file without harming what is there.
 *
 * The bytes go to a new file of mode 0600 beside the destination, which output_publish() renames
 * into place. Until then the destination is untouched, and a symbolic link there is replaced, never
 * followed. Writing may go on after publishing. "-" is standard output; /dev/null, /dev/stdout,
 * /dev/fd/N and a FIFO of the user's own that has a reader are written in place.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

struct output_file {
    int fd;
    char *path;
    char *temporary; /* NULL once published, and for a stream */
    bool stream;     /* written in place: it cannot be replaced or read back */
};

enum output_replace {
    OUTPUT_REPLACE,
    OUTPUT_KEEP_OLD, /* a file that was there becomes PATH.old */
};

struct error *output_open(const char *path, struct output_file *file) MUST_CHECK;
struct error *output_write(struct output_file *file, const void *data, size_t size) MUST_CHECK;
struct error *output_publish(struct output_file *file, enum output_replace how) MUST_CHECK;
/* Closes the file, and removes it unless it was published. A zeroed file is left alone. */
void output_close(struct output_file *file);
#define AUTO_OUTPUT CLEANUP(output_close)

/* Writes everything to a descriptor, through interruptions and short writes. */
struct error *output_write_fd(int fd, const void *data, size_t size) MUST_CHECK;

/* Makes the folder and those above it. Many programs may do so at once. */
struct error *output_make_folders(const char *folder) MUST_CHECK;
