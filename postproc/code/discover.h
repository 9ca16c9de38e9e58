/* The extent of code that has no bounds, such as a generated loop that nobody has named. */
#pragma once

#include "postproc/code/routine.h"

/*
 * Gives an empty routine its parts: all that can be reached from `anchors`, which are sorted
 * addresses where instructions start, and the straight run of code that leads to it. There are no
 * parts when the bytes were not captured.
 */
void discover_parts(struct routine *routine, const struct code_source *source,
                    const u64_vector *anchors);
