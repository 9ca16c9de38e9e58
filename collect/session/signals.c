#include "collect/session/signals.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

static bool is_ignored(int number)
{
    struct sigaction action;
    return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

struct error *signals_take_over(struct signals *signals)
{
    static const int taken[] = {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        sigaddset(&set, taken[i]);
    /* nohup is respected. A shell's background job ignores SIGINT too, but only for the keyboard.
     */
    if (!is_ignored(SIGHUP))
        sigaddset(&set, SIGHUP);
    signals->taken = set;
    signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals->fd < 0)
        return error_errno(errno, "cannot watch for signals");

    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, &signals->original_mask);
    /* Where SIGCHLD is ignored, a child leaves no status behind. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &signals->original_child_action);
    return NULL;
}

void signals_watch_children(const struct signals *signals, bool watch)
{
    sigset_t set = signals->taken;
    if (!watch)
        sigdelset(&set, SIGCHLD);
    signalfd(signals->fd, &set, 0);
}

void signals_restore(const struct signals *signals)
{
    sigaction(SIGCHLD, &signals->original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}

bool signals_next(const struct signals *signals, struct received_signal *received)
{
    struct signalfd_siginfo info;
    if (read(signals->fd, &info, sizeof info) != sizeof info)
        return false;
    *received = (struct received_signal){(int)info.ssi_signo, info.ssi_code == SI_KERNEL,
                                         (pid_t)info.ssi_pid};
    return true;
}

bool signals_asks_to_end(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT ||
           number == SIGALRM;
}

void signals_die_of(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}
