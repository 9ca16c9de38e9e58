/*
 * Busy stacks that are hard to unwind, each under main > outer > in_SHAPE.
 * Usage: stack_shapes SHAPE,... [CPU-SECONDS]. With 0 seconds each shape runs once, briefly.
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

/* Touching this after a call keeps the call from becoming a jump. */
static volatile unsigned sink;
static unsigned rounds = 1;

KEEP static void leaf(void)
{
    for (unsigned i = 0; i < 4 * rounds; i++)
        sink += i;
}

KEEP static int compare(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

KEEP static void in_qsort(void)
{
    static int values[4096];
    size_t count = rounds > 1 ? 4096 : 8;
    for (size_t i = 0; i < count; i++)
        values[i] = (int)(i * 2654435761U >> 8);
    qsort(values, count, sizeof *values, compare);
    sink++;
}

KEEP static void in_vdso(void)
{
    struct timespec now;
    for (unsigned i = 0; i <= rounds / 16; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
    sink++;
}

KEEP static void in_plt(void)
{
    const char *volatile text = "";
    for (unsigned i = 0; i < rounds; i++)
        sink += (unsigned)strlen(text);
}

KEEP static void handler(int signal)
{
    leaf();
    sink += (unsigned)signal;
}

KEEP static void in_signal(void)
{
    /* The two kinds of handler get different frames on 32-bit machines and s390x. */
    static unsigned turn;
    struct sigaction action = {.sa_handler = handler, .sa_flags = turn++ % 2 ? SA_SIGINFO : 0};
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    sink++;
}

KEEP static void in_alloca(void)
{
    _Alignas(64) volatile char aligned[64];
    volatile char *room = alloca(100 + sink % 100);
    room[0] = aligned[0] = 1;
    leaf();
    sink += room[0] + aligned[0];
}

KEEP static void descend(unsigned levels)
{
    volatile char frame[512];
    frame[0] = 1;
    if (levels)
        descend(levels - 1);
    else
        leaf();
    sink += frame[0];
}

/* About 32 KiB of stack. */
KEEP static void in_deep(void)
{
    descend(60);
    sink++;
}

KEEP static void *thread_main(void *unused)
{
    for (int i = 0; i < 20; i++)
        leaf();
    return unused;
}

KEEP static void in_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, thread_main, NULL) == 0)
        pthread_join(thread, NULL);
    sink++;
}

/* Generated code that keeps a frame pointer and calls its argument. */
KEEP static void in_generated(void)
{
#if defined(__x86_64__)
    static const char code[] = "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd7\xc9\xc3";
#elif defined(__i386__)
    static const char code[] = "\x55\x89\xe5\x83\xec\x18\xff\x55\x08\xc9\xc3";
#elif defined(__aarch64__)
    static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xd10083ff, 0xd63f0000,
                                    0x910003bf, 0xa8c17bfd, 0xd65f03c0};
#elif defined(__arm__)
    static const unsigned code[] = {0xe92d4800, 0xe1a0b00d, 0xe12fff30, 0xe8bd8800};
#elif defined(__powerpc64__)
    static const unsigned code[] = {0x7c0802a6, 0xf8010010, 0xf821ffc1, 0x7c6c1b78, 0x7d8903a6,
                                    0x4e800421, 0x38210040, 0xe8010010, 0x7c0803a6, 0x4e800020};
#else
    static const char code[] = "\x07\xf2"; /* s390x has no frame chain: a plain jump */
#endif
    static char *page;
    if (!page) {
        page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                    0);
        memcpy(page, code, sizeof code);
        __builtin___clear_cache(page, page + sizeof code);
    }
    ((void (*)(void (*)(void)))page)(leaf);
    sink++;
}

static const struct {
    const char *name;
    void (*run)(void);
} shapes[] = {
    {"qsort", in_qsort},   {"vdso", in_vdso}, {"plt", in_plt},       {"signal", in_signal},
    {"alloca", in_alloca}, {"deep", in_deep}, {"thread", in_thread}, {"generated", in_generated},
};

static double process_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

KEEP static void outer(void (*run)(void), double seconds)
{
    double until = process_seconds() + seconds;
    do
        run();
    while (seconds > 0 && process_seconds() < until);
    sink++;
}

int main(int argc, char **argv)
{
    double seconds = argc > 2 ? strtod(argv[2], NULL) : 0.3;
    int found = 0;
    rounds = seconds > 0 ? 50000 : 1;
    for (size_t i = 0; argc > 1 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strstr(argv[1], shapes[i].name)) {
            outer(shapes[i].run, seconds);
            found = 1;
        }
    }
    return !found;
}
