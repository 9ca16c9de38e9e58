#include "postproc/drive/child.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a pipe may stay silent after the child's end. Its own children may hold it for ever. */
#define DRAIN_MS 200

static const int held_signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};

struct error *child_spawn(const string_vector *words, struct child_streams streams, pid_t *pid)
{
    AUTO_FREE char **argv = must_calloc(words->count + 1, sizeof *argv);
    memcpy(argv, words->items, words->count * sizeof *argv);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const int sources[] = {streams.in, streams.out, streams.err};
    for (int fd = 0; fd < 3; fd++)
        if (sources[fd] != fd)
            posix_spawn_file_actions_adddup2(&actions, sources[fd], fd);

    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (size_t i = 0; i < COUNT_OF(held_signals); i++)
        sigdelset(&mask, held_signals[i]);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    /* If tprof was started with SIGCHLD ignored, there would be no status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    int errnum = posix_spawn(pid, argv[0], &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return errnum ? error_errno(errnum, "cannot start %s", argv[0]) : NULL;
}

static void release_signals(struct child *child)
{
    memory_close_at(&child->signal_fd);
    sigprocmask(SIG_SETMASK, &child->saved_mask, NULL);
}

struct error *child_start(struct child *child, const string_vector *words,
                          struct child_streams streams)
{
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(held_signals); i++)
        sigaddset(&held, held_signals[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(&held, SIGHUP); /* nohup */

    *child = (struct child){.signal_fd = signalfd(-1, &held, SFD_CLOEXEC)};
    if (child->signal_fd < 0)
        return error_errno(errno, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &held, &child->saved_mask);
    struct error *error = child_spawn(words, streams, &child->pid);
    if (error)
        release_signals(child);
    return error;
}

static void reap(struct child *child)
{
    int status;
    if (child->ended || waitpid(child->pid, &status, WNOHANG) != child->pid)
        return;
    child->ended = true;
    child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

enum child_event child_next_event(struct child *child, int fd)
{
    for (;;) {
        reap(child);
        struct pollfd watched[] = {{child->signal_fd, POLLIN, 0}, {fd, POLLIN, 0}};
        int patience = !child->ended ? -1 : fd >= 0 ? DRAIN_MS : 0;
        if (poll(watched, COUNT_OF(watched), patience) == 0)
            return CHILD_ENDED;

        struct signalfd_siginfo info;
        if (watched[0].revents && read(child->signal_fd, &info, sizeof info) == sizeof info &&
            info.ssi_signo != SIGCHLD) {
            child->signal = (int)info.ssi_signo;
            child->from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo == SIGINT;
            return CHILD_SIGNALLED;
        }
        if (watched[1].revents)
            return CHILD_READABLE;
    }
}

void child_finish(struct child *child, enum child_signals signals)
{
    while (child_next_event(child, -1) != CHILD_ENDED) {
        if (child->ended)
            continue;
        if (signals == CHILD_TERMINATE)
            kill(child->pid, SIGTERM);
        else if (!child->from_terminal)
            kill(child->pid, child->signal);
    }
    release_signals(child);
}

struct error *child_run(const string_vector *words, struct child_streams streams, int *status)
{
    struct child child;
    TRY(child_start(&child, words, streams));
    child_finish(&child, CHILD_TERMINATE);
    *status = child.status;
    return child.signal ? error_new("interrupted") : NULL;
}
