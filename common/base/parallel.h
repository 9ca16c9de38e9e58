/* Independent jobs on all cores. */
#pragma once

#include <stddef.h>

/* The CPUs that this process may run on, at most 32. */
unsigned parallel_workers(void);

/*
 * Calls job(context, index, worker) for each index below `count`, and returns when all are done.
 * `worker` is below `workers`, and no two jobs that run at once share it. The calling thread is
 * worker 0, and does everything itself when threads cannot be started.
 */
void parallel_for(size_t count, unsigned workers,
                  void (*job)(void *context, size_t index, unsigned worker), void *context);
