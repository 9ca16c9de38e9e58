/*
 * System calls that a stop or an ignored signal would cut. Usage: cut_calls NAME
 * Each exits with 0 when every call gave what it gives untraced.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SIZE (1 << 20)
#define FIRST 300007
#define SECOND 400009

enum way {
    WRITE,
    WRITEV,
    SEND,
    SENDMSG,
    SENDFILE,
    WAYS
};

static const char *const way_names[] = {"write", "writev", "send", "sendmsg", "sendfile"};
static unsigned char sent[SIZE], received[SIZE];
static int file;

static void check(int holds, const char *what, long value)
{
    if (holds)
        return;
    fprintf(stderr, "%s: %ld (%s)\n", what, value, strerror(errno));
    exit(1);
}

static long milliseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void await_child(void)
{
    int status = -1;
    check(wait(&status) > 0 && status == 0, "the child's status", status);
}

static void send_block(enum way way, int fd)
{
    struct iovec parts[] = {
        {sent, FIRST}, {sent + FIRST, SECOND}, {sent + FIRST + SECOND, SIZE - FIRST - SECOND}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 3};
    ssize_t count = way == WRITE     ? write(fd, sent, SIZE)
                    : way == WRITEV  ? writev(fd, parts, 3)
                    : way == SEND    ? send(fd, sent, SIZE, 0)
                    : way == SENDMSG ? sendmsg(fd, &message, 0)
                                     : sendfile(fd, file, &(off_t){0}, SIZE);
    check(count == SIZE, way_names[way], count);
}

/* The sender is asleep half way through its call at each signal. */
static void receive_slowly(int fd, pid_t sender, int signal, pid_t victim)
{
    for (size_t at = 0, turn = 0; at < SIZE; turn++) {
        usleep(turn ? 2000 : 20000);
        if (victim && turn == 1)
            kill(victim, SIGKILL);
        else if (!victim || turn == 0)
            kill(sender, signal);
        usleep(victim && turn < 2 ? 200000 : 0);
        size_t wanted = SIZE - at < SIZE / 6 ? SIZE - at : SIZE / 6;
        ssize_t count = recv(fd, received + at, wanted, MSG_WAITALL);
        check(count == (ssize_t)wanted, "recv", count);
        at += wanted;
    }
    check(!memcmp(sent, received, SIZE), "bytes were lost or repeated", 0);
}

static void transfer(enum way way, pid_t victim)
{
    int ends[2], small = 32768;
    check(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair", 0);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &small, sizeof small);
    pid_t sender = getpid();
    if (!fork()) {
        close(ends[0]);
        receive_slowly(ends[1], sender, SIGWINCH, victim);
        check(read(ends[1], received, 1) == 0, "there are bytes too many", 0);
        _exit(0);
    }
    close(ends[1]);
    send_block(way, ends[0]);
    close(ends[0]);
    await_child();
}

static void transfers(void)
{
    FILE *source = tmpfile();
    check(source && write(file = fileno(source), sent, SIZE) == SIZE, "tmpfile", 0);
    for (enum way way = 0; way < WAYS; way++)
        transfer(way, 0);
    int random = open("/dev/urandom", O_RDONLY);
    struct iovec halves[] = {{received, SIZE / 2}, {received + SIZE / 2, SIZE / 2}};
    for (int i = 0; i < 3; i++) {
        check(pread(random, received, SIZE, 0) == SIZE, "pread", i);
        check(readv(random, halves, 2) == SIZE, "readv", i);
        check(getrandom(received, SIZE, 0) == SIZE, "getrandom", i);
    }
}

/* The collector is killed while the call is being finished. */
static void orphaned_write(void)
{
    transfer(WRITE, getppid());
}

static void orphaned_writev(void)
{
    transfer(WRITEV, getppid());
}

static void handle(int signal)
{
    (void)signal;
}

/* A handler, or the end of the reader, still cuts a call that an ignored signal has not. */
static void rightly_short(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGUSR1, handle);
    for (int closes = 0; closes < 2; closes++) {
        int ends[2];
        check(!pipe(ends) && fcntl(ends[1], F_SETPIPE_SZ, 65536) > 0, "pipe", 0);
        pid_t reader = fork();
        if (!reader) {
            check(read(ends[0], received, 1) == 1, "read", 0);
            usleep(20000);
            kill(getppid(), SIGWINCH);
            usleep(20000);
            _exit(closes ? 0 : kill(getppid(), SIGUSR1) || pause());
        }
        close(ends[0]);
        ssize_t count = write(ends[1], sent, SIZE);
        check(count > 0 && count < SIZE, "a write that should be short", count);
        kill(reader, SIGKILL);
        wait(NULL);
        close(ends[1]);
    }
}

#define TIMEOUT 600

static int in_epoll(void)
{
    return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, TIMEOUT) == 0;
}

static int in_sigtimedwait(void)
{
    sigset_t none;
    sigemptyset(&none);
    return sigtimedwait(&none, NULL, &(struct timespec){0, TIMEOUT * 1000000}) < 0 &&
           errno == EAGAIN;
}

static int in_socket(void)
{
    int ends[2];
    struct timeval timeout = {0, TIMEOUT * 1000};
    return !socketpair(AF_UNIX, SOCK_STREAM, 0, ends) &&
           !setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) &&
           read(ends[0], received, 1) < 0 && errno == EAGAIN;
}

/* Ignored signals come from shortly before the timeout until long after it. */
static void timeouts(void)
{
    int (*const waits[])(void) = {in_epoll, in_sigtimedwait, in_socket};
    pid_t waiters[3];
    for (int i = 0; i < 3; i++) {
        if ((waiters[i] = fork()))
            continue;
        long start = milliseconds();
        check(waits[i](), "a wait did not time out", i);
        long taken = milliseconds() - start;
        check(taken >= TIMEOUT - 10 && taken < TIMEOUT * 3 / 2, "a timeout took", taken);
        _exit(0);
    }
    usleep(TIMEOUT * 2 / 3 * 1000);
    for (int turn = 0; turn < 8; turn++, usleep(40000))
        for (int i = 0; i < 3; i++)
            kill(waiters[i], SIGWINCH);
    for (int i = 0; i < 3; i++)
        await_child();
}

static volatile sig_atomic_t signals_seen;

static void count_signal(int signal)
{
    signals_seen += signal != 0;
}

static void *kill_parent_soon(void *unused)
{
    usleep(20000);
    kill(getppid(), SIGKILL);
    return unused;
}

/* Nearly always stopped at a signal, and so when the collector is killed. */
static void orphaned_signals(void)
{
    pid_t collector = getppid();
    pthread_t killer;
    signal(SIGUSR1, count_signal);
    check(!pthread_create(&killer, NULL, kill_parent_soon, NULL), "pthread_create", 0);
    for (long raised = 1; getppid() == collector; raised++) {
        syscall(SYS_tgkill, getpid(), getpid(), SIGUSR1);
        check(signals_seen == raised, "a signal was lost after", raised);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = {
        {"transfers", transfers},
        {"short", rightly_short},
        {"timeouts", timeouts},
        {"orphaned-write", orphaned_write},
        {"orphaned-writev", orphaned_writev},
        {"orphaned-signals", orphaned_signals},
    };
    for (size_t i = 0; i < SIZE; i++)
        sent[i] = (unsigned char)(i % 251);
    for (size_t i = 0; argc == 2 && i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(argv[1], workloads[i].name) == 0) {
            workloads[i].run();
            return printf("%s: unharmed\n", argv[1]) < 0;
        }
    }
    return 2;
}
