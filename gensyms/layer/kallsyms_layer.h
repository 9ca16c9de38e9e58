/* Layers for the kernel and its modules, from the running kernel's kallsyms or from a copy. */
#pragma once

#include "gensyms/layer/outcome.h"

/*
 * Fills outcomes[n] for each of the plan's modules that is kernel code. The running kernel's
 * symbols, which are slow to read, are read once, and only if they fit one of them.
 */
void kallsyms_layers_make(const struct layer_context *context, const struct plan *plan,
                          struct outcome *outcomes);
