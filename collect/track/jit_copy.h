/*
 * Copies one perf map or jitdump into the trace as it grows. Each piece says when its bytes
 * appeared, which gives times to a file that has none.
 */
#pragma once

#include <sys/stat.h>

#include "formats/trc/trc.h"

struct trace_output;

/* How much of a file has been dealt with, and enough to tell when that is written over. */
struct jit_mark {
    uint64_t size;
    uint64_t tail_hash;
    struct timespec modified;
    ino_t inode;
};

struct jit_copy {
    enum trc_file_kind kind;
    int fd;
    char *path;
    struct jit_mark done;
    uint64_t attached; /* its size in the trace, where a rewritten file follows the earlier one */
    uint64_t grew_at;  /* when the last piece was seen */
    bool touched;      /* it was last seen with a new time and the old size */
    bool holds_back;   /* with --no-code: it ends inside a record */
};

/* One look at the files of a process. Times are microseconds on the run's clock. */
struct jit_look {
    struct trace_output *output;
    struct identity module;
    uint64_t previous, now; /* nothing was missing at `previous` */
    bool timed;             /* the collector can read the run's clock */
    bool no_code;           /* the code bytes of jitdumps become zeros */
};

/* The whole of the file as it is now. */
struct jit_mark jit_mark_of(int fd);
/* Copies what is new. Clears *whole when a limit or an error keeps some of it out. */
struct error *jit_copy_update(struct jit_copy *file, const struct jit_look *look, bool *whole)
    MUST_CHECK;
