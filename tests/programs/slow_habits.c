/*
 * Usage: slow_habits HABIT [cured]
 *
 * Spends half a second of CPU on one habit that --view advice knows, or on its cured twin.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define ITEMS 2048
#define MEGABYTE (1 << 20)

static bool is_cured;
static float values[ITEMS], sums[ITEMS];
static void *volatile escaped;
static volatile unsigned long sink;
static volatile unsigned long divisor = 1009;
static atomic_bool is_done;
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

KEPT static void mix(long rounds)
{
    unsigned long state = sink;
    for (long i = 0; i < rounds; i++)
        state = (state ^ state >> 7) * 0x9e3779b97f4a7c15 + 1;
    sink = state;
}

static void mix_for(double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        mix(100000);
}

KEPT static void accumulate(void)
{
    float sum = 0;
    for (int i = 0; i < ITEMS; i++) /* scalar */
        sums[i] = sum = sum * 0.5f + values[i];
}

KEPT static void scale(void)
{
    for (int i = 0; i < ITEMS; i++)
        sums[i] = sums[i] * 0.5f + values[i];
}

static void scalar(void)
{
    for (int i = 0; i < 100; i++)
        is_cured ? scale() : accumulate();
}

KEPT static void division(void)
{
    unsigned long state = sink, by = divisor;
    if (is_cured)
        for (unsigned long i = 0; i < 100000; i++)
            state = (state + i * i) & 1023;
    else
        for (unsigned long i = 0; i < 100000; i++)
            state = (state + i * i) % by; /* division */
    sink = state;
}

KEPT static void allocator(void)
{
    for (int i = 0; i < 10000; i++) {
        if (is_cured) {
            mix(20);
            continue;
        }
        escaped = malloc(2000 + (size_t)i % 64); /* allocator */
        free(escaped);
    }
}

KEPT static void page_faults(void)
{
    static char *memory;
    if (!memory)
        memory = mmap(NULL, MEGABYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int round = 0; round < (is_cured ? 1000 : 1); round++)
        for (size_t at = 0; at < MEGABYTE; at += 4096)
            ((volatile char *)memory)[at] = 1; /* page-faults */
    if (!is_cured)
        madvise(memory, MEGABYTE, MADV_DONTNEED);
}

KEPT static void *spinning(void *unused)
{
    while (is_cured && !is_done)
        usleep(10000);
    while (!is_done) /* spinning */
        continue;
    return unused;
}

static void *imbalance(void *is_first)
{
    mix_for(is_cured ? 0.3 : is_first ? 0.5 : 0.1);
    return NULL;
}

KEPT static void *lock(void *is_first)
{
    pthread_mutex_t *mine = &locks[is_cured && is_first];
    for (int i = 0; i < 50; i++) {
        pthread_mutex_lock(mine); /* lock */
        mix_for(0.005);
        pthread_mutex_unlock(mine);
        usleep(200);
    }
    return NULL;
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*step)(void);
        void *(*thread)(void *);
    } habits[] = {
        {"scalar", scalar},           {"division", division},       {"allocator", allocator},
        {"page-faults", page_faults}, {"spinning", NULL, spinning}, {"imbalance", NULL, imbalance},
        {"lock", NULL, lock},
    };
    is_cured = count > 2;
    escaped = values;
    escaped = sums;
    for (size_t i = 0; count > 1 && i < sizeof habits / sizeof *habits; i++) {
        pthread_t threads[2];
        if (strcmp(words[1], habits[i].name))
            continue;
        while (habits[i].step && cpu_seconds() < 0.5)
            habits[i].step();
        if (habits[i].step)
            return 0;
        pthread_create(&threads[0], NULL, habits[i].thread, threads);
        pthread_create(&threads[1], NULL, habits[i].thread, NULL);
        if (habits[i].thread == spinning)
            mix_for(0.3);
        is_done = true;
        return pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL);
    }
    return 2;
}
