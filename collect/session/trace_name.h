/* Where a trace goes: -o, a default, or a name of its own inside a directory. */
#pragma once

#include "collect/options/options.h"

/* Creates the directory of `-o DIR/` where needed. The caller frees *path. */
struct error *trace_name_choose(const struct options *options, const struct trc_run *run,
                                char **path) MUST_CHECK;
/* Whether --rotate on that host gives such a name to a trace, or gensyms to its snapshot. */
bool trace_name_is_rotated(const char *name, const char *host);
