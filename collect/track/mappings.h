/* Mapping records on their way into a process's address space, and addresses on their way out. */
#pragma once

#include "collect/track/tracker_state.h"

/* Applies a user mapping record, and takes over its module. */
void tracker_map(struct tracker *tracker, struct process *process, const struct record *record);
/* The mapping of a user address, with its module described, or NULL. Others stay in place. */
const struct mapping *tracker_resolve(struct tracker *tracker, struct process *process,
                                      uint64_t address);
