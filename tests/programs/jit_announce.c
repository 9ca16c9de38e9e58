/*
 * Runs generated code at a fixed address, first as one function and then, for three times as long,
 * as another. Usage: jit_announce CPU-SECONDS MODE, where the mode is one of
 *   announce  tells the profiler through tprof_jit.h
 *   silent    does not
 *   threads   runs nothing, and announces a function for each byte from threads and a child
 * It is both C and C++.
 */
#include <pthread.h>
#include <sys/wait.h>

#include "../../include/tprof_jit.h"
#include "spin.h"

#define ADDRESS 0x70000000
#define PAGE 65536
#define THREADS 4
#define EACH 500

/* Counts its argument down to zero. The loop starts at offset 4. */
#if defined(__x86_64__)
static const unsigned char countdown[] = {0x90, 0x90, 0x90, 0x90, 0xff, 0xcf, 0x75, 0xfc, 0xc3};
#elif defined(__aarch64__)
static const uint32_t countdown[] = {0xd503201f, 0x71000400, 0x54ffffe1, 0xd65f03c0};
#endif

static void run(char *code, const char *name, unsigned line, int announce, double seconds)
{
    struct tprof_jit_line lines[] = {{0, "/models/kernel.dsl", line},
                                     {4, "/models/kernel.dsl", line + 1}};
    memcpy(code, countdown, sizeof countdown);
    __builtin___clear_cache(code, code + sizeof countdown);
    if (announce && tprof_jit_announce(name, code, sizeof countdown, lines, 2))
        exit(2);
    void (*function)(unsigned);
    memcpy(&function, &code, sizeof function);
    for (double until = cpu_seconds() + seconds; cpu_seconds() < until;)
        function(1000000);
}

static void *announce_bytes(void *start)
{
    for (char *at = (char *)start; at < (char *)start + EACH; at++) {
        char name[32];
        snprintf(name, sizeof name, "at_%lx", (unsigned long)(uintptr_t)at);
        if (tprof_jit_announce(name, at, 1, NULL, 0))
            exit(2);
    }
    return NULL;
}

static int announce_from_threads(char *code)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, announce_bytes, code + i * EACH);
    /* Now, so that the child may inherit a lock that is held. */
    if (!fork())
        _exit(tprof_jit_announce("in_child", code, 1, NULL, 0) != 0);
    int status;
    wait(&status);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", (int)getpid());
    return status != 0;
}

int main(int argc, char **argv)
{
    char *code = (char *)mmap((void *)ADDRESS, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    if (argc != 3 || code == MAP_FAILED)
        return 1;
    if (!strcmp(argv[2], "threads"))
        return announce_from_threads(code);
    double seconds = strtod(argv[1], NULL);
    int announce = !strcmp(argv[2], "announce");
    run(code, "first kernel", 10, announce, seconds / 4);
    run(code, "second kernel", 20, announce, seconds * 3 / 4);
    return 0;
}
