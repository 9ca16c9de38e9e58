/* The layer of interpreted code, from the list of functions that its trace carries. */
#pragma once

#include "gensyms/layer/outcome.h"

void interpreted_layer_make(const struct layer_context *context, const struct wanted_module *module,
                            struct outcome *outcome);
