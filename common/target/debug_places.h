/* Where detached debug files are kept, as gdb and distributions agree. Paths go to `arena`. */
#pragma once

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/base/vector.h"

const char *debug_place_by_build_id(struct bytes id, struct arena *arena) NEVER_NULL;
/* The name that a debuglink has or, with NULL, would have. */
const char *debug_link_name(const char *path, const char *debuglink, struct arena *arena);
/* Appends the places for the file at the absolute `path`, whose debug file is called `link`. */
void debug_places_by_path(const char *path, const char *link, struct arena *arena,
                          string_vector *places);
