/* --debuginfod: asks the servers for what this machine and the store lack, hottest module first. */
#pragma once

#include "gensyms/layer/outcome.h"

/* Sets each module's `fetched`. */
void fetch_missing_files(const struct layer_context *context, struct plan *plan);
