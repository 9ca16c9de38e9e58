/* Every name that -e would understand, whether or not the kernel accepts it. */
#pragma once

#include "collect/events/perf_system.h"
#include "common/base/arena.h"
#include "common/base/buffer.h"

struct catalogue {
    string_vector names, kinds;
    struct arena text;
};

void catalogue_fill(struct catalogue *catalogue, const struct perf_system *system);
void catalogue_free(struct catalogue *catalogue);
/* Appends "; did you mean A, B or C?" for a slip of the finger, or else for a word in common. */
bool catalogue_suggest(const struct catalogue *catalogue, const char *typed, struct buffer *out);

struct error *events_explain_unknown(const struct perf_system *system, const char *name)
    MUST_CHECK NEVER_NULL;
