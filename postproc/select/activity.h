/* How a selection's samples lie in time. */
#pragma once

#include "postproc/select/selection.h"

/*
 * Sums the sort event in `count` equal steps from `from` to `until` microseconds, whatever the
 * query's own window is. For `wall`, whose sum never changes, it sums the clock.
 */
void activity_sum(const struct selection *selection, uint64_t from, uint64_t until, uint64_t *sums,
                  size_t count);
