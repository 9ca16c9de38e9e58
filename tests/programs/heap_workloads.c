/* Usage: heap_workloads MODE. Each mode allocates known amounts, in functions named for their part.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define MIB (1L << 20)
#define BLOCK 1024
#define KEPT __attribute__((noinline))

static void *volatile escaped;
static void *blocks[64 * MIB / BLOCK];

KEPT static void churn(long bytes, long size)
{
    for (long i = 0; i < bytes / size; i++)
        free(escaped = malloc((size_t)size));
}

KEPT static void leak(long bytes)
{
    for (long i = 0; i < bytes / BLOCK; i++)
        escaped = malloc(BLOCK);
}

KEPT static void *hold(void *unused)
{
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        escaped = blocks[i] = malloc(BLOCK);
    return unused;
}

static void *let_go(void *unused)
{
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
    return unused;
}

/* 320 MiB of churn and 40 of leaks, over 0.8 s. 64 MiB more are held when 10 have leaked. */
static void known(void)
{
    for (int step = 0; step < 40; step++) {
        if (step == 10)
            let_go(hold(NULL));
        churn(8 * MIB, 100);
        leak(MIB);
        usleep(20000);
    }
}

/* The same in small, for an emulator: 16 MiB of churn, and 2 of 8 have leaked at the peak. */
static void slowly(void)
{
    leak(2 * MIB);
    let_go(hold(NULL));
    churn(16 * MIB, 1000);
    leak(6 * MIB);
    usleep(100000);
}

#define FORM(name, statement)                                                                      \
    KEPT static void by_##name(void)                                                               \
    {                                                                                              \
        for (int i = 0; i < 1024; i++) {                                                           \
            void *block = NULL;                                                                    \
            statement;                                                                             \
            escaped = block;                                                                       \
            if (i % 2)                                                                             \
                free(block);                                                                       \
        }                                                                                          \
    }
/* Each allocates 32 MiB, of which half stays. */
FORM(calloc, block = calloc(32, 1024))
FORM(realloc, block = realloc(escaped = malloc(1), 32768))
FORM(memalign, block = memalign(64, 32768))
FORM(aligned_alloc, block = aligned_alloc(64, 32768))
FORM(posix_memalign, if (posix_memalign(&block, 64, 32768)) abort())
FORM(valloc, block = valloc(32768))

static void forms(void)
{
    void (*const all[])(void) = {by_calloc,        by_realloc,        by_memalign,
                                 by_aligned_alloc, by_posix_memalign, by_valloc};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        all[i]();
        usleep(30000);
    }
}

static void threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, hold, NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, let_go, NULL);
    pthread_join(thread, NULL);
}

/* The child frees what its parent holds, and leaks 16 MiB before and 8 after its exec. */
static void family(void)
{
    hold(NULL);
    if (!fork()) {
        let_go(NULL);
        leak(16 * MIB);
        usleep(50000);
        execl("/proc/self/exe", "heap_workloads", "small", NULL);
    }
    wait(NULL);
}

static void small(void)
{
    leak(8 * MIB);
    usleep(50000);
}

static void killed(void)
{
    leak(32 * MIB);
    raise(SIGKILL);
}

/* A failed realloc() keeps its block, and success leaves errno alone. */
static void careful(void)
{
    volatile size_t huge = (size_t)-1 / 2;
    errno = EDOM;
    churn(64 * MIB, 100);
    if (errno != EDOM)
        exit(1);
    void *block = malloc(16 * MIB);
    if (realloc(block, huge) || errno != ENOMEM)
        exit(1);
}

/* On a stack that ends at a page which cannot be read. */
static void coroutine(void)
{
    ucontext_t outer, inner;
    char *stack = mmap(NULL, 2 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, MIB, PROT_READ | PROT_WRITE);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = MIB};
    inner.uc_link = &outer;
    makecontext(&inner, small, 0);
    swapcontext(&outer, &inner);
}

static void mapped(void)
{
    memset(mmap(NULL, 100 * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 100 * MIB);
    small();
}

/* Goes on until the file `stop` exists, and then makes `finished`. */
static void patient(void)
{
    fclose(fopen("ready", "w"));
    do
        churn(1024 * MIB, 10000);
    while (access("stop", F_OK));
    churn(4096 * MIB, 10000);
    fclose(fopen("finished", "w"));
}

static void bound(void)
{
    for (long i = 0; i < 20000000; i++)
        free(escaped = malloc(16 + (size_t)i % 256));
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"known", known},     {"forms", forms},         {"threads", threads},
                 {"family", family},   {"small", small},         {"killed", killed},
                 {"careful", careful}, {"coroutine", coroutine}, {"mapped", mapped},
                 {"patient", patient}, {"bound", bound},         {"slowly", slowly}};
    for (size_t i = 0; count > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (!strcmp(words[1], modes[i].name)) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
