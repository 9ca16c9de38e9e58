/*
 * Finds the perf map and jitdumps of one process image. They are opened as soon as they appear, so
 * that they outlive the process and its container. Only files that belong to the process's owner or
 * to root are taken. A zeroed set is empty.
 */
#pragma once

#include <sys/types.h>

#include "collect/track/jit_copy.h"
#include "common/base/vector.h"

struct jit_files {
    VECTOR(struct jit_copy) files;
    bool watching, has_map;
    bool refused;             /* some file is there and was not taken */
    size_t map_index;         /* of the map among the files */
    struct jit_mark leftover; /* of the map: what an earlier image with this pid wrote */
    int folder;               /* while watching: the process's /tmp, or -1 when that is ours */
};

/* Whose files they must be. */
struct jit_owner {
    uint32_t pid, inner_pid;
    uid_t uid, effective_uid;
    uint64_t began; /* CLOCK_MONOTONIC; the image is no older */
};

void jit_files_free(struct jit_files *files);
bool jit_files_is_dump(const char *path);
bool jit_files_has(const struct jit_files *files, const char *path);

/* Takes a jitdump that the process has mapped. `fd` is duplicated. */
void jit_files_add_dump(struct jit_files *files, const struct jit_owner *owner, const char *path,
                        int fd, struct trace_output *output);
/* Opens the perf map, if it is there by now or has been replaced. */
void jit_files_look_for_map(struct jit_files *files, const struct jit_owner *owner,
                            struct trace_output *output);
/* Whether the map's start was passed over as an earlier image's, which around an exec is unsure. */
bool jit_files_continues_map(const struct jit_files *files);
/* Closes the perf map, which now belongs to the next image. Returns what that must pass over. */
struct jit_mark jit_files_hand_on_map(struct jit_files *files);
/* The next look copies them from their start. */
void jit_files_rewind(struct jit_files *files);
