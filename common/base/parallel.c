#include "common/base/parallel.h"

#include <sched.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    WORKERS_MAX = 32
};

struct work {
    size_t next, count;
    void (*job)(void *context, size_t index, unsigned worker);
    void *context;
};

struct worker {
    struct work *work;
    unsigned number;
    pthread_t thread;
};

unsigned parallel_workers(void)
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN)
                                                                : CPU_COUNT(&allowed);
    return count < 1 ? 1 : (unsigned)MIN_OF(count, WORKERS_MAX);
}

static void *run_worker(void *argument)
{
    const struct worker *worker = argument;
    struct work *work = worker->work;
    for (size_t index;
         (index = __atomic_fetch_add(&work->next, 1, __ATOMIC_RELAXED)) < work->count;)
        work->job(work->context, index, worker->number);
    return NULL;
}

void parallel_for(size_t count, unsigned workers,
                  void (*job)(void *context, size_t index, unsigned worker), void *context)
{
    struct work work = {.count = count, .job = job, .context = context};
    struct worker team[WORKERS_MAX] = {{.work = &work}};
    unsigned started = 1;
    for (; started < MIN_OF(workers, WORKERS_MAX) && started < count; started++) {
        team[started] = (struct worker){.work = &work, .number = started};
        if (pthread_create(&team[started].thread, NULL, run_worker, &team[started]))
            break;
    }
    run_worker(&team[0]);
    while (--started)
        pthread_join(team[started].thread, NULL);
}

void turns_wait(struct turns *turns, size_t index)
{
    pthread_mutex_lock(&turns->lock);
    while (turns->current != index)
        pthread_cond_wait(&turns->passed, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

void turns_pass(struct turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    turns->current++;
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_broadcast(&turns->passed);
}
