#include "collect/ptrace/tracing_thread.h"

#include <signal.h>

#include "collect/ptrace/ptrace_abi.h"
#include "common/base/report.h"

#define SUSPEND_DELAY_NS 100000000
#define WAIT_MAX_NS 50000000

/* Ticks come at uneven intervals, so that they cannot keep step with a periodic workload. */
static uint64_t next_interval(uint64_t period, unsigned *seed)
{
    return period * 3 / 4 + (uint64_t)rand_r(seed) % 1024 * period / 2048;
}

static void block_suspension(int how)
{
    sigset_t suspension;
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    pthread_sigmask(how, &suspension, NULL);
}

/* Ctrl-Z reaches the command only through the tracer, which therefore stops a moment later. */
static void suspend_when_due(uint64_t now, uint64_t *suspend_at)
{
    sigset_t pending;
    if (sigpending(&pending) != 0 || !sigismember(&pending, SIGTSTP)) {
        *suspend_at = 0;
    } else if (!*suspend_at) {
        *suspend_at = now + SUSPEND_DELAY_NS;
    } else if (now >= *suspend_at) {
        block_suspension(SIG_UNBLOCK);
        block_suspension(SIG_BLOCK);
    }
}

/* Returns whether a child has changed. */
static bool await_stops(struct tracing_thread *thread, uint64_t until)
{
    uint64_t now = monotonic_ns();
    struct timespec timeout = {0, (long)MIN_OF(until - MIN_OF(until, now), WAIT_MAX_NS)};
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    pthread_mutex_unlock(&thread->lock);
    bool changed = sigtimedwait(&children, NULL, &timeout) > 0;
    pthread_mutex_lock(&thread->lock);
    return changed;
}

static void sample_until_stopped(struct tracing_thread *thread)
{
    struct tracer *tracer = &thread->tracer;
    struct sampler *sampler = &tracer->sampler;
    uint64_t next_tick = monotonic_ns(), suspend_at = 0, asked_at = 0;
    unsigned seed = (unsigned)next_tick;
    for (bool more = false; !thread->stopping;) {
        uint64_t now = monotonic_ns();
        if (now >= next_tick && !sampler->paused) {
            next_tick = MAX_OF(next_tick + next_interval(sampler->period, &seed), now);
            sampler_tick(sampler);
        }
        more |= await_stops(
            thread, more ? 0 : MIN_OF(sampler->paused ? UINT64_MAX : next_tick, tracer->due_at));
        uint64_t woke = monotonic_ns();
        /* Asking for stops costs the kernel a walk over every thread. */
        if (more || woke >= MIN_OF(asked_at + WAIT_MAX_NS, tracer->due_at)) {
            more = tracer_handle_stops(tracer);
            asked_at = woke;
        }
        /* On a slow machine, the threads must still get to run between their stops. */
        now = monotonic_ns();
        if (now - woke > sampler->period / 2)
            next_tick = MAX_OF(next_tick, now + MIN_OF(now - woke, sampler->period));
        suspend_when_due(now, &suspend_at);
    }
}

static struct error *attach(struct tracing_thread *thread)
{
    for (size_t i = 0; i < thread->pids->count; i++) {
        pid_t pid = (pid_t)thread->pids->items[i];
        AUTO(error) struct error *failure = tracer_attach(&thread->tracer, pid);
        if (failure && (i < thread->required || !kill(pid, 0)))
            return TAKE(failure);
    }
    return NULL;
}

static void *run(void *argument)
{
    struct tracing_thread *thread = argument;
    pthread_mutex_lock(&thread->lock);
    thread->tid = (pid_t)syscall(SYS_gettid);
    thread->refusal = attach(thread);
    thread->stopping = thread->refusal != NULL;
    sem_post(&thread->attached);
    sample_until_stopped(thread);
    tracer_wind_down(&thread->tracer);
    pthread_mutex_unlock(&thread->lock);
    return NULL;
}

struct error *tracing_thread_start(struct tracing_thread *thread, const u32_vector *pids,
                                   size_t required)
{
    thread->pids = pids;
    thread->required = required;
    pthread_mutex_init(&thread->lock, NULL);
    sem_init(&thread->attached, 0, 0);
    block_suspension(SIG_BLOCK);
    int errnum = pthread_create(&thread->handle, NULL, run, thread);
    if (errnum) {
        block_suspension(SIG_UNBLOCK);
        return error_errno(errnum, "cannot start the tracing thread");
    }
    while (sem_wait(&thread->attached) != 0)
        continue;
    if (thread->refusal)
        tracing_thread_stop(thread);
    return thread->refusal;
}

void tracing_thread_set_paused(struct tracing_thread *thread, bool paused)
{
    if (paused == thread->tracer.sampler.paused)
        return;
    pthread_mutex_lock(&thread->lock);
    sampler_set_paused(&thread->tracer.sampler, paused);
    pthread_kill(thread->handle, SIGCHLD);
    pthread_mutex_unlock(&thread->lock);
}

void tracing_thread_stop(struct tracing_thread *thread)
{
    pthread_mutex_lock(&thread->lock);
    if (!thread->stopping)
        pthread_kill(thread->handle, SIGCHLD);
    thread->stopping = true;
    pthread_mutex_unlock(&thread->lock);
    pthread_join(thread->handle, NULL);
    /* Joining returns a moment before the kernel has let go. */
    for (int n = 0; n < 1000 && syscall(SYS_tgkill, getpid(), thread->tid, 0) == 0; n++)
        usleep(100);
    sem_destroy(&thread->attached);
    block_suspension(SIG_UNBLOCK);
}
