/* tcollect and gensyms on another machine, with their output streamed into files here. */
#pragma once

#include "postproc/drive/prefix.h"

struct remote {
    struct prefix prefix;
    const char *tcollect, *gensyms; /* as the target names them */
    const char *directory;          /* a temporary one over there, or NULL while none is needed */
};

/* Reaches the target, and copies the tools over unless they are on its PATH. */
struct error *remote_open(struct drive *drive, const char *via, struct remote *remote) MUST_CHECK;
/* Removes whatever was put on the target. A zeroed remote is left alone. */
void remote_close(struct remote *remote);
#define AUTO_REMOTE CLEANUP(remote_close)

/*
 * Runs tcollect with these arguments, and `variables` (names and values in turn) exported. `trace`
 * is replaced when the first bytes arrive, and keeps all that do. A first Ctrl-C stops the
 * collector cleanly; a second drops the connection.
 */
struct error *remote_collect(struct remote *remote, const string_vector *variables,
                             const string_vector *arguments, const char *trace, int *status)
    MUST_CHECK;
/* Runs gensyms over there on `trace`. `snapshot` is replaced only if that succeeds. */
struct error *remote_snapshot(struct remote *remote, const string_vector *arguments,
                              const char *trace, const char *snapshot) MUST_CHECK;
