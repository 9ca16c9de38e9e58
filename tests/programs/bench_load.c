/*
 * Loads of a chosen size, for the benchmark. Each prints the seconds that it took.
 * Usage: bench_load work|threads|processes|mappings|flips COUNT
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* About a millisecond. */
static void work(void)
{
    unsigned long state = 1;
    for (int i = 0; i < 700000; i++) {
        state = state * 6364136223846793005u + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static void *work_and_wait(void *barrier)
{
    work();
    pthread_barrier_wait(barrier);
    return NULL;
}

static int start_threads(long count)
{
    static pthread_barrier_t barrier;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
    for (pthread_t thread; count--;)
        if (pthread_create(&thread, &small, work_and_wait, &barrier))
            return 1;
    pthread_barrier_wait(&barrier);
    return 0;
}

static int run_process(void)
{
    int status;
    pid_t child = fork();
    if (!child) {
        execl("/bin/true", "true", (char *)NULL);
        _exit(1);
    }
    return child < 0 || waitpid(child, &status, 0) < 0 || status;
}

static int add_mapping(int fd, long index)
{
    if (index % 10 == 0)
        work();
    return mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED;
}

/* As a code generator that never has a page both writable and executable. */
static int flip_page(long index)
{
    static char *page;
    if (!page)
        page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int failed = mprotect(page, 1, PROT_READ | PROT_WRITE);
    page[0] = (char)index;
    return failed || mprotect(page, 1, PROT_READ | PROT_EXEC);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    int self = open(argv[0], O_RDONLY | O_CLOEXEC), failed = 0;
    double start = now();
    if (!strcmp(argv[1], "threads"))
        failed = start_threads(count);
    for (long i = 0; i < count && !failed; i++) {
        if (!strcmp(argv[1], "work"))
            work();
        else if (!strcmp(argv[1], "processes"))
            failed = run_process();
        else if (!strcmp(argv[1], "mappings"))
            failed = add_mapping(self, i);
        else if (!strcmp(argv[1], "flips"))
            failed = flip_page(i);
    }
    printf("%f\n", now() - start);
    return failed;
}
