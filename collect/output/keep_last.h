/*
 * Keeps a trace within a size by dropping its oldest segments. The header and the attachments stay.
 * A file is rewritten beside itself and renamed, so it is readable at every moment. A stream cannot
 * take anything back, so its trace waits in memory until the end chunk.
 */
#pragma once

#include "common/base/output_file.h"
#include "formats/trc/writer.h"

/* `file` outlives it, and gets a new descriptor at each rewrite. */
struct keep_last *keep_last_new(struct output_file *file, uint64_t limit) NEVER_NULL;
/* Accepts NULL. */
void keep_last_free(struct keep_last *kept);

struct error *keep_last_write(struct keep_last *kept, enum trc_role role, struct bytes chunk)
    MUST_CHECK;
uint64_t keep_last_size(const struct keep_last *kept);
