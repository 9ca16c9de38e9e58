/* Programs that wait in known ways. Those that time themselves write the seconds to `timed`. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#ifndef SHORT_SLEEP
#define SHORT_SLEEP 200 /* microseconds */
#endif

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, taken;
static int ends[2], journal;
static volatile int returns; /* counting them keeps each function's frame on the stack */

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void check(int ok)
{
    if (!ok) {
        perror("wait_workloads");
        exit(1);
    }
    returns++;
}

static KEEP void sleep_long(void)
{
    check(!usleep(60000));
}

static KEEP void sleep_short(void)
{
    for (int i = 0; i < 20000 / SHORT_SLEEP; i++)
        check(!usleep(SHORT_SLEEP));
}

static KEEP void hold_the_lock(void)
{
    pthread_mutex_lock(&ledger_lock);
    sem_post(&taken);
    SPIN(0.03);
    check(!pthread_mutex_unlock(&ledger_lock));
}

static KEEP void wait_for_lock(void)
{
    sem_post(&asked);
    sem_wait(&taken);
    pthread_mutex_lock(&ledger_lock);
    check(!pthread_mutex_unlock(&ledger_lock));
}

static KEEP void read_pipe(void)
{
    char byte;
    sem_post(&asked);
    check(read(ends[0], &byte, 1) == 1);
}

static KEEP void sync_file(void)
{
    static char page[4096];
    for (double until = now() + 0.03; now() < until;)
        check(write(journal, page, sizeof page) > 0 && !fsync(journal));
}

static KEEP void compute(void)
{
    SPIN(0.04);
}

static void *help(void *unused)
{
    for (;;) {
        sem_wait(&asked);
        hold_the_lock();
        sem_wait(&asked);
        usleep(20000);
        check(write(ends[1], "", 1) == 1);
    }
    return unused;
}

static void start(void *(*body)(void *))
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    check(!pthread_create(&thread, &small, body, NULL));
}

static void mixed(double seconds)
{
#define PHASE(name)                                                                                \
    {                                                                                              \
#name, name, 0                                                                             \
    }
    struct {
        const char *name;
        void (*run)(void);
        double took;
    } phases[] = {PHASE(sleep_long), PHASE(sleep_short), PHASE(wait_for_lock),
                  PHASE(read_pipe),  PHASE(sync_file),   PHASE(compute)};
    size_t count = sizeof phases / sizeof *phases;
    journal = open("journal", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    check(journal >= 0 && !pipe(ends) && !sem_init(&asked, 0, 0) && !sem_init(&taken, 0, 0));
    start(help);
    int rounds = 0;
    for (double until = now() + seconds; now() < until; rounds++) {
        for (size_t i = 0; i < count; i++) {
            double before = now();
            phases[i].run();
            phases[i].took += now() - before;
        }
    }
    FILE *out = fopen("timed", "w");
    fprintf(out, "{\"rounds\": %d, \"seconds\": {", rounds);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s\"%s\": %f", i ? ", " : "", phases[i].name, phases[i].took);
    fputs("}}\n", out);
    check(!fclose(out) && !unlink("journal"));
}

static KEEP void *await_job(void *unused)
{
    check(!sem_wait(&asked));
    return unused;
}

/* Many threads with nothing to do, beside one that works and sleeps. */
static void pool(int threads, double seconds)
{
    check(!sem_init(&asked, 0, 0));
    for (int i = 0; i < threads; i++)
        start(await_job);
    for (double until = now() + seconds; now() < until;) {
        compute();
        sleep_long();
    }
}

static void sleepers(int threads, double seconds)
{
    check(!sem_init(&asked, 0, 0));
    for (int i = 0; i < threads; i++)
        start(await_job);
    usleep((useconds_t)(seconds * 1e6));
}

static KEEP void rest(int rounds)
{
    compute();
    while (rounds--)
        sleep_long();
}

static KEEP void *in_a_crowd(void *unused)
{
    rest(3);
    check(1);
    return unused;
}

/* The crowd sleeps longer than the first thread does, though none of its members does. */
static void crowd(void)
{
    for (int i = 0; i < 6; i++)
        start(in_a_crowd);
    rest(9);
}

/* It fails if its one wait is cut short or it is switched to meanwhile. */
static KEEP void lie_still(void)
{
    struct rusage before, after;
    char byte;
    close(creat("ready", 0666));
    getrusage(RUSAGE_THREAD, &before);
    check(read(0, &byte, 1) >= 0);
    getrusage(RUSAGE_THREAD, &after);
    printf("%ld\n", after.ru_nvcsw - before.ru_nvcsw);
}

static KEEP void await_reply(int peer)
{
    char byte;
    check(recv(peer, &byte, 1, 0) == 1);
}

static KEEP void await_child(void)
{
    check(wait(NULL) > 0);
}

static void client(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), peer = socket(AF_INET, SOCK_STREAM, 0);
    check(!bind(server, (void *)&address, size) && !listen(server, 1) &&
          !getsockname(server, (void *)&address, &size));
    if (!fork()) {
        int accepted = accept(server, NULL, NULL);
        usleep(300000);
        check(write(accepted, "", 1) == 1);
        usleep(200000);
        _exit(0);
    }
    check(!connect(peer, (void *)&address, size));
    await_reply(peer);
    await_child();
    printf("%d\n", ntohs(address.sin_port));
}

static KEEP void volley(int from, int to, long times)
{
    char byte;
    while (times--)
        check(read(from, &byte, 1) == 1 && write(to, &byte, 1) == 1);
}

static void ping_pong(long times)
{
    int back[2];
    double before = now();
    check(!pipe(ends) && !pipe(back) && write(ends[1], "", 1) == 1);
    if (!fork()) {
        volley(back[0], ends[1], times);
        _exit(0);
    }
    volley(ends[0], back[1], times);
    await_child();
    printf("%f\n", now() - before);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (!strcmp(mode, "mixed") && argc == 3)
        mixed(atof(argv[2]));
    else if (!strcmp(mode, "pool") && argc == 4)
        pool(atoi(argv[2]), atof(argv[3]));
    else if (!strcmp(mode, "sleepers") && argc == 4)
        sleepers(atoi(argv[2]), atof(argv[3]));
    else if (!strcmp(mode, "crowd"))
        crowd();
    else if (!strcmp(mode, "still"))
        lie_still();
    else if (!strcmp(mode, "client"))
        client();
    else if (!strcmp(mode, "ping-pong") && argc == 3)
        ping_pong(atol(argv[2]));
    else
        return 2;
    return 0;
}
