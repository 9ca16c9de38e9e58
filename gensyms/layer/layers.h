/* Makes the layers of every module of a plan, on all cores. */
#pragma once

#include "gensyms/layer/outcome.h"

/* A module that nothing names. */
struct unnamed_module {
    const struct wanted_module *module;
    const char *text;
    bool surprising;
};

struct layers {
    struct buffer encoded; /* a whole snapshot */
    size_t module_count;
    size_t stored_count, added_count, stored_size; /* left to the store; new there; their bytes */
    VECTOR(struct unnamed_module) unnamed; /* to report, unless an older snapshot names them */
    struct arena arena;
};

/* Files of -b and -k that are none of the plan's modules are added to it. Prints warnings. */
struct error *layers_make(const struct layer_context *context, struct plan *plan,
                          struct layers *layers) MUST_CHECK;
void layers_free(struct layers *layers);
