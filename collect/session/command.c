#include "collect/session/command.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static ssize_t read_patiently(int fd, void *out, size_t size)
{
    ssize_t count;
    while ((count = read(fd, out, size)) < 0 && errno == EINTR)
        continue;
    return count;
}

__attribute__((noreturn)) static void run_child(char **words, char *const *variables,
                                                const struct signals *signals, int gate,
                                                bool output_to_stderr)
{
    char go;
    if (read_patiently(gate, &go, 1) != 1)
        _exit(EXIT_COLLECTOR_FAILED);
    if (output_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    signals_restore(signals);
    for (; variables && *variables; variables++)
        putenv(*variables);
    execvp(words[0], words);
    int errnum = errno;
    send(gate, &errnum, sizeof errnum, MSG_NOSIGNAL);
    _exit(errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

struct error *command_fork(struct command *command, char **words, char *const *variables,
                           const struct signals *signals, bool output_to_stderr)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(errno, "cannot start %s", words[0]);
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return error_errno(errno, "cannot start %s", words[0]);
    if (!pid) {
        close(ours);
        run_child(words, variables, signals, theirs, output_to_stderr);
    }
    *command = (struct command){.pid = pid, .name = words[0], .held = true, .gate = take_fd(&ours)};
    return NULL;
}

struct error *command_release(struct command *command)
{
    if (!command->held)
        return NULL;
    int errnum = 0;
    if (send(command->gate, "", 1, MSG_NOSIGNAL) == 1)
        read_patiently(command->gate, &errnum, sizeof errnum);
    command_abandon(command);
    return errnum ? error_errno(errnum, "cannot run %s", command->name) : NULL;
}

void command_abandon(struct command *command)
{
    if (command->held)
        memory_close_at(&command->gate);
    command->held = false;
}

bool command_has_status(const struct command *command)
{
    siginfo_t info = {0};
    return command_is_running(command) &&
           (waitid(P_PID, (id_t)command->pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
            info.si_pid);
}

void command_poll(struct command *command)
{
    int status;
    if (!command_is_running(command))
        return;
    pid_t reaped = waitpid(command->pid, &status, WNOHANG);
    if (reaped < 0 && errno == ECHILD) {
        command->ended = true;
        command->wait_status = W_EXITCODE(EXIT_COLLECTOR_FAILED, 0);
    } else if (reaped == command->pid && (WIFEXITED(status) || WIFSIGNALED(status))) {
        command->ended = true;
        command->wait_status = status;
    }
}

void command_forward(const struct command *command, const struct received_signal *received)
{
    /* A terminal's keys reach the whole group, but its hanging up only the session's leader. */
    bool to_group = received->from_kernel && received->number != SIGALRM &&
                    !(received->number == SIGHUP && getsid(0) == getpid());
    if (command_is_running(command) && received->sender != command->pid &&
        !(to_group && getpgid(command->pid) == getpgrp()))
        kill(command->pid, received->number);
}

int command_exit_status(const struct command *command)
{
    int status = command->wait_status;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
