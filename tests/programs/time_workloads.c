/*
 * Programs whose CPU time is hard to sample. Usage: time_workloads MODE [ARGUMENT...]
 * Each process appends the seconds that it used to the file "used", which is the truth.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static void confess(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    dprintf(open("used", O_WRONLY | O_APPEND | O_CREAT, 0666), "%f\n",
            (double)used.tv_sec + (double)used.tv_nsec / 1e9);
}

static void *work(void *seconds)
{
    SPIN(*(double *)seconds);
    return NULL;
}

static void *blink(void *unused)
{
    for (volatile int i = 0; i < 1000 || cpu_seconds() < 0.0004; i++)
        for (volatile int j = 0; i % 8 == 0 && j < 100; j++)
            continue;
    return unused;
}

static void in_thread(void *(*run)(void *), double seconds)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, &seconds) || pthread_join(thread, NULL))
        exit(1);
}

/* Children are waited for, orphaned, ignored or killed, and some run another image first. */
static void grow(char *program, unsigned seed, int depth)
{
    if (rand_r(&seed) % 4 == 0)
        signal(SIGCHLD, SIG_IGN);
    for (int i = 0; depth && i < 2; i++) {
        unsigned own = (unsigned)rand_r(&seed);
        pid_t child = fork();
        if (child && rand_r(&seed) % 3)
            waitpid(child, NULL, 0);
        if (child)
            continue;
        char seed_text[16], depth_text[16];
        snprintf(seed_text, sizeof seed_text, "%u", own);
        snprintf(depth_text, sizeof depth_text, "%d", depth - 1);
        work(&(double){0.01});
        if (own % 2)
            execl(program, program, "tree", seed_text, depth_text, NULL);
        grow(program, own, depth - 1);
        confess();
        if (own % 3 == 0)
            raise(SIGKILL);
        _exit(0);
    }
    in_thread(work, 0.06 + rand_r(&seed) % 40 / 1e3);
}

/* A master that only waits, and a worker that was forked before anyone attached. */
static void serve(double seconds)
{
    if (fork()) {
        wait(NULL);
        return;
    }
    close(creat("ready", 0666));
    while (access("go", F_OK))
        usleep(2000);
    work(&seconds);
}

static void stay_in_kernel(double seconds)
{
    static char block[1 << 20];
    int zero = open("/dev/zero", O_RDONLY);
    while (cpu_seconds() < seconds && read(zero, block, sizeof block) > 0)
        continue;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    double number = atof(argv[2]);
    if (!strcmp(argv[1], "blink"))
        for (int i = 0; i < number; i++)
            in_thread(blink, 0);
    else if (!strcmp(argv[1], "tree"))
        grow(argv[0], (unsigned)number, atoi(argv[3]));
    else if (!strcmp(argv[1], "serve"))
        serve(number);
    else if (!strcmp(argv[1], "kernel"))
        stay_in_kernel(number);
    else
        work(&number);
    confess();
    if (!strcmp(argv[1], "crash"))
        raise(SIGSEGV);
    return !strcmp(argv[1], "fail") ? 3 : 0;
}
