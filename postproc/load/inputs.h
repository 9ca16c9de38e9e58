/* From the files and folders that the user named to the traces and snapshots that they stand for.
 */
#pragma once

#include "common/base/error.h"
#include "common/base/string_pool.h"

/* What --save-syms writes into a folder, and every trace there brings with it. */
#define INPUTS_FOLDER_SNAPSHOT "all-runs.syms"

struct input_trace {
    const char *path;
    const char *origin; /* what the user named: the trace, or its folder */
};

struct input_snapshot {
    const char *path;
    bool named; /* by the user, so failing to read it is an error */
};

/* A zeroed one is empty. It owns its strings. */
struct inputs {
    VECTOR(struct input_trace) traces;
    VECTOR(struct input_snapshot) snapshots;
    string_vector without_snapshot; /* origins that brought none */
    bool has_folder;
    struct string_pool seen;   /* the snapshots */
    const char *listed_folder; /* the last that was searched for a host's snapshot */
    string_vector listed;
    struct arena arena;
};

void inputs_free(struct inputs *inputs);
#define AUTO_INPUTS CLEANUP(inputs_free)

/* A trace with the snapshot beside it, a snapshot, a folder of both, or ROOT for ROOT.trc. */
struct error *inputs_add(struct inputs *inputs, const char *path) MUST_CHECK;
/* `path`, or PATH.trc when only that exists. */
const char *inputs_complete(const char *path, struct arena *arena);
/* By its ending, or else by its first bytes. */
bool inputs_is_snapshot(const char *path);
/* The same for a file that is open, whose first bytes count for more than its name. */
bool inputs_holds_snapshot(const char *path, int fd);
/* The path for messages, where "-" is standard input. */
const char *inputs_shown_name(const char *path);
