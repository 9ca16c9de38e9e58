/* The layer of a module that is an ELF file: a program, a library, the vDSO, a vmlinux or a .ko. */
#pragma once

#include "gensyms/layer/outcome.h"

void file_layer_make(const struct layer_context *context, const struct wanted_module *module,
                     struct outcome *outcome);
