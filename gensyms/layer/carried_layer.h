/* The names of a file or a kernel that came inside a trace, as those of simpleperf do. */
#pragma once

#include "gensyms/layer/outcome.h"

/* Does nothing for a module that has none. */
void carried_layer_make(const struct layer_context *context, const struct wanted_module *module,
                        struct outcome *outcome);
