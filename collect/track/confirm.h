/*
 * No record tells of munmap() or mremap(), so generated code can be moved to where a library was.
 * In a process that has generated code, each sampled library is checked against /proc once a round.
 */
#pragma once

#include "collect/track/tracker_state.h"

/* Forgets the parts of the library at `address` that may have held other code when it was sampled.
 */
void tracker_confirm(struct tracker *tracker, struct process *process, uint64_t address);
