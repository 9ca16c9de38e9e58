/*
 * Programs that notice when a tracer disturbs them. Usage: traced_workloads NAME [ARGUMENT...]
 * Each exits with 0 when all went as it would untraced.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define BLOCK_SIZE (1 << 20)

static char **arguments;
static volatile sig_atomic_t handled;

static void count_signal(int signal)
{
    handled += signal != 0;
}

static int fail(const char *what)
{
    fprintf(stderr, "%s (%s)\n", what, strerror(errno));
    return 1;
}

/* Nearly always running, and nearly always about to sleep in epoll_wait. */
static void *answer(void *argument)
{
    const int *fds = argument;
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, fds[0], &event);
    for (char byte = 1; byte;) {
        if (epoll_wait(poller, &event, 1, -1) != 1)
            exit(fail("epoll_wait failed"));
        if (read(fds[0], &byte, 1) != 1)
            exit(fail("read failed"));
        if (byte && cpu_seconds() > 0.25)
            byte = 0;
        if (write(fds[1], &byte, 1) != 1)
            exit(fail("write failed"));
    }
    return NULL;
}

static int epoll_pair(void)
{
    int there[2], back[2];
    pthread_t peer;
    if (pipe(there) || pipe(back) || write(there[1], "\1", 1) != 1)
        return fail("cannot start");
    int peer_fds[] = {there[0], back[1]};
    if (pthread_create(&peer, NULL, answer, peer_fds))
        return fail("cannot start");
    answer((int[]){back[0], there[1]});
    return pthread_join(peer, NULL);
}

/* A tracer is told even of signals that are ignored, and those wake epoll_wait too. */
static int epoll_signals(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event;
    if (fork() == 0)
        _exit(usleep(20000));
    if (epoll_wait(poller, &event, 1, 200) != 0)
        return fail("an ignored SIGCHLD broke epoll_wait");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal}, NULL);
    for (int i = 0; i < 20; i++) {
        SPIN(0.0005);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100000}, {0, 10000}}, NULL);
        int before = handled;
        if (epoll_wait(poller, &event, 1, 5000) != -1 || errno != EINTR || handled == before)
            return fail("a handled signal did not give EINTR");
        setitimer(ITIMER_REAL, &(struct itimerval){{0}}, NULL);
    }
    return 0;
}

static int drain(int fd, int blocks)
{
    static unsigned char part[4096];
    long total = 0;
    for (ssize_t got; (got = read(fd, part, sizeof part)) > 0; total += got)
        if (part[0] != total % BLOCK_SIZE % 251)
            return fail("bytes were lost or repeated");
    return total != (long)blocks * BLOCK_SIZE;
}

static int transfers(void)
{
    static unsigned char block[BLOCK_SIZE], zeros[8 * BLOCK_SIZE];
    int fds[2], zero = open("/dev/zero", O_RDONLY), blocks = 12, status;
    if (pipe(fds))
        return fail("cannot start");
    if (fork() == 0)
        _exit(close(fds[1]) || drain(fds[0], blocks));
    for (int i = 0; i < BLOCK_SIZE; i++)
        block[i] = (unsigned char)(i % 251);
    for (int i = 0; i < blocks; i++) {
        if (write(fds[1], block, sizeof block) != sizeof block)
            return fail("a write was short");
        if (read(zero, zeros, sizeof zeros) != sizeof zeros)
            return fail("a read was short");
    }
    return close(fds[1]) || wait(&status) < 0 || status;
}

KEEP static void *steady(void *unused)
{
    prctl(PR_SET_NAME, "steady one");
    SPIN(0.45);
    return unused;
}

KEEP static void *fitful(void *unused)
{
    for (int i = 0; i < 15; i++) {
        SPIN(0.01);
        usleep(20000);
    }
    return unused;
}

KEEP static void *asleep(void *unused)
{
    pause();
    return unused;
}

/* Three quarters of the CPU time in `steady`, a quarter in `fitful`, and any number asleep. */
static int threads(void)
{
    pthread_t first, second, other;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    for (long i = arguments[0] ? strtol(arguments[0], NULL, 10) : 1; i > 0; i--)
        if (pthread_create(&other, &small, asleep, NULL))
            return fail("cannot start");
    return pthread_create(&first, NULL, steady, NULL) ||
           pthread_create(&second, NULL, fitful, NULL) || pthread_join(first, NULL) ||
           pthread_join(second, NULL);
}

static void *replace_program(void *unused)
{
    execv(arguments[0], arguments);
    return unused;
}

static int exec_from_thread(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, replace_program, NULL) || pause();
}

/* Waits for input in epoll_wait, beside a busy thread. */
static void *busy(void *unused)
{
    SPIN(60);
    return unused;
}

static int server(void)
{
    pthread_t thread;
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    if (epoll_ctl(poller, EPOLL_CTL_ADD, 0, &event) || pthread_create(&thread, NULL, busy, NULL))
        return fail("cannot start");
    puts("ready");
    fflush(stdout);
    return epoll_wait(poller, &event, 1, -1) == 1 ? 0 : fail("epoll_wait failed");
}

static int job_control(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        SPIN(0.05);
        raise(SIGSTOP);
        pause();
    }
    if (waitpid(child, &status, WUNTRACED) != child || !WIFSTOPPED(status))
        return fail("the child did not stop");
    kill(child, SIGUSR1);
    usleep(100000);
    if (waitpid(child, &status, WNOHANG) != 0)
        return fail("the child did not stay stopped");
    kill(child, SIGCONT);
    return waitpid(child, &status, 0) != child || WTERMSIG(status) != SIGUSR1;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } workloads[] = {
        {"epoll", epoll_pair}, {"signals", epoll_signals}, {"transfers", transfers},
        {"threads", threads},  {"exec", exec_from_thread}, {"server", server},
        {"jobs", job_control},
    };
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(argv[1], workloads[i].name) == 0)
            return workloads[i].run();
    return 2;
}
