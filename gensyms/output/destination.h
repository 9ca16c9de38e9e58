/* Where the snapshot goes, and writing it there without losing what is there already. */
#pragma once

#include "common/base/output_file.h"
#include "gensyms/plan/options.h"
#include "gensyms/plan/plan.h"

struct destination {
    char *path;
    struct output_file file;
};

/* Refuses a bad choice before the work starts. Nothing is created, so Ctrl-C leaves nothing. */
struct error *destination_choose(const struct options *options, struct destination *destination)
    MUST_CHECK;
/*
 * Writes the snapshot `fresh`, merged with the old one where that applies, and says how large the
 * result is. `named_before` gets the plan's modules that the old snapshot has names for.
 */
struct error *destination_write(struct destination *destination, const struct options *options,
                                const struct plan *plan, struct bytes fresh,
                                struct map *named_before, size_t *size) MUST_CHECK;
void destination_close(struct destination *destination);
