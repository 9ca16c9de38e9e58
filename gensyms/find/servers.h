/* Fetches files by build id from the servers of DEBUGINFOD_URLS. Any thread may ask. */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/base/error.h"

enum served_file {
    SERVED_DEBUG,
    SERVED_EXECUTABLE,
    SERVED_SOURCE,
};

struct server_request {
    enum served_file file;
    struct bytes build_id;
    const char *path; /* of a source file; of a module, for messages only */
};

struct servers;

/* All requests together may take `seconds`. */
struct error *servers_open(double seconds, bool quiet, struct servers **servers) MUST_CHECK;
/* Accepts NULL. */
void servers_close(struct servers *servers);

/* The path of the local copy, still to be verified; or NULL. Trouble becomes a warning. */
const char *servers_fetch(struct servers *servers, struct server_request request,
                          struct arena *arena);
