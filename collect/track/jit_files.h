/*
 * The perf map and jitdumps of one process. They are opened as soon as they appear, so that they
 * outlive the process and its container, and are copied into the trace as they grow. Only files
 * that belong to the process's owner or to root are taken. A zeroed set is empty.
 */
#pragma once

#include <sys/types.h>

#include "common/base/vector.h"
#include "formats/trc/trc.h"

struct trace_output;

struct jit_file {
    enum trc_file_kind kind;
    int fd;
    char *path;
    uint64_t copied;
    uint64_t attached;  /* its size in the trace, where a rewritten map follows the earlier one */
    uint64_t tail_hash; /* of the last bytes copied: a JVM writes its map afresh each time */
    uint64_t limit;     /* a parent's file applies only as far as it went at the fork */
};

struct jit_files {
    VECTOR(struct jit_file) files;
    bool watching, has_map;
    size_t map_index; /* of the process's own map among the files */
    ino_t map_inode;
    int folder; /* while watching: the process's /tmp, or -1 when that is ours */
};

/* Whose files they must be. */
struct jit_owner {
    uint32_t pid, inner_pid;
    uid_t uid, effective_uid;
    time_t started; /* a perf map from before this is an earlier process's */
};

void jit_files_free(struct jit_files *files);
bool jit_files_is_dump(const char *path);

/* Takes a jitdump that the process has mapped. `fd` is duplicated. */
void jit_files_add_dump(struct jit_files *files, const struct jit_owner *owner, const char *path,
                        int fd, struct trace_output *output);
/* Opens the perf map, if it is there by now or has been replaced. */
void jit_files_look_for_map(struct jit_files *files, const struct jit_owner *owner,
                            struct trace_output *output);
/* A forked child runs the code that its parent had generated so far. */
void jit_files_inherit(struct jit_files *child, const struct jit_files *parent);
/* Copies what is new. With `no_code`, the code bytes of jitdumps become zeros. */
struct error *jit_files_save(struct jit_files *files, const struct identity *module, bool no_code,
                             struct trace_output *output) MUST_CHECK;
