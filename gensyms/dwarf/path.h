/* Source paths, handled as text: the files that they name are on another machine. */
#pragma once

#include "common/base/buffer.h"

/*
 * Joins `part` to the path in `path`, which an absolute part replaces. Repeated slashes, "." and
 * every ".." that has a directory before it are taken out. NULL changes nothing.
 */
void debug_path_join(struct buffer *path, const char *part);
