/* The running processes that -p and --children name. */
#pragma once

#include "collect/options/options.h"

/* Checks that each of `options->pids` is a process, and with --children appends the descendants. */
struct error *targets_find(struct options *options, size_t *forbidden) MUST_CHECK;
/* Drops processes that have ended from the back, so the list is empty when all have. */
void targets_drop_ended(u32_vector *pids);
