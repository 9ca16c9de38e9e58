/* Where a trace goes: -o, a default, or a name of its own inside a directory. */
#pragma once

#include "collect/options/options.h"

/* Creates the directory of `-o DIR/` where needed. The caller frees *path. */
struct error *trace_name_choose(const struct options *options, const struct trc_run *run,
                                char **path) MUST_CHECK;
