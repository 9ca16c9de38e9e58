/*
 * The thread that traces. It is apart from the session's, so that no stop of the program waits for
 * unwinding, compression or a slow reader. Its end also lets go of the program without a stop,
 * where PTRACE_DETACH would have to disturb every sleeping thread.
 */
#pragma once

#include <semaphore.h>

#include "collect/ptrace/tracer.h"

struct tracing_thread {
    struct tracer tracer;
    pthread_mutex_t lock; /* of `tracer` and `stopping`; the thread holds it unless it sleeps */
    bool stopping;
    const u32_vector *pids;
    size_t required;
    struct error *refusal;
    sem_t attached;
    pthread_t handle;
    pid_t tid;
};

/*
 * Seizes the processes, of which all but the first `required` may have ended. `thread` has its
 * tracer set up and is otherwise zeroed. SIGCHLD must be blocked, and left to this thread. Unless
 * this fails, tracing_thread_stop() must follow.
 */
struct error *tracing_thread_start(struct tracing_thread *thread, const u32_vector *pids,
                                   size_t required) MUST_CHECK;
/* Has taken effect when it returns. */
void tracing_thread_set_paused(struct tracing_thread *thread, bool paused);
/* Returns once the kernel has let go of every thread. */
void tracing_thread_stop(struct tracing_thread *thread);
