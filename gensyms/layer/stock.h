/* What the store has of each module, so that only the rest is read. */
#pragma once

#include "gensyms/find/locate.h"
#include "gensyms/layer/outcome.h"

/* Fills in the module's `stock`. A damaged entry counts as missing, so that it is made again. */
void stock_take(const struct options *options, struct wanted_module *module);

/* Whether no file could add to what the store has. */
bool stock_is_complete(const struct layer_context *context, const struct wanted_module *module);
/* Whether these files could. */
bool stock_lacks(const struct layer_context *context, const struct wanted_module *module,
                 const struct located *files);

/* For a snapshot that leaves the module to the store: the layer that says so. */
void stock_add_pointer(const struct layer_context *context, const struct wanted_module *module,
                       struct buffer *layers);
