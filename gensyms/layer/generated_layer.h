/* Layers for one process's generated code: from --jit, from the trace, or from /tmp. */
#pragma once

#include "gensyms/layer/outcome.h"

/* A file of --jit. */
struct given_map {
    const char *path;
    uint32_t pid; /* the only process that it is for, or 0 */
    struct buffer contents;
};

typedef VECTOR(struct given_map) given_map_vector;

/* Reads the files, and warns of those that are for none of the plan's processes. */
struct error *given_maps_read(const struct options *options, const struct plan *plan,
                              given_map_vector *maps) MUST_CHECK;
void given_maps_free(given_map_vector *maps);

void generated_layers_make(const struct layer_context *context, const struct plan *plan,
                           const given_map_vector *maps, const struct wanted_module *module,
                           struct outcome *outcome);
