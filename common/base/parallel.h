/* Independent jobs on all cores. */
#pragma once

#include <pthread.h>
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

/*
 * Lets the jobs of one parallel_for() do a part of their work one at a time, in the order of their
 * indexes. Every job must take its turn and pass it on.
 */
struct turns {
    pthread_mutex_t lock;
    pthread_cond_t passed;
    size_t current;
};

#define TURNS_INITIALIZER                                                                          \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER                                        \
    }

/* Returns at once if the job already has its turn. */
void turns_wait(struct turns *turns, size_t index);
void turns_pass(struct turns *turns);
