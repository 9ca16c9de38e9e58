/*
 * The command that tcollect launches. It is forked first and held, so that sampling can be set up
 * before its exec, and so that it inherits nothing of the collector's. A zeroed one is no command.
 */
#pragma once

#include "collect/session/signals.h"

enum {
    EXIT_COLLECTOR_FAILED = 125,
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
};

struct command {
    pid_t pid;
    const char *name;
    bool held, ended;
    int gate;        /* while held: a byte lets it exec, and an errno comes back if that fails */
    int wait_status; /* once ended */
};

/*
 * `variables`, which may be NULL, are added to its environment. With `output_to_stderr`, its
 * standard output is the collector's standard error.
 */
struct error *command_fork(struct command *command, char **words, char *const *variables,
                           const struct signals *signals, bool output_to_stderr) MUST_CHECK;
/* Returns once the exec is done. If it fails, the command exits with 126 or 127. */
struct error *command_release(struct command *command) MUST_CHECK;
/* Makes a command that is still held exit with 125. */
void command_abandon(struct command *command);

/* Whether command_poll() would find it ended. Until then it can still be looked at. */
bool command_has_status(const struct command *command);
/* Collects the status if it has ended. */
void command_poll(struct command *command);
/* Passes on a signal, unless the command has had it already. */
void command_forward(const struct command *command, const struct received_signal *received);
/* As a shell would report it. */
int command_exit_status(const struct command *command);

static inline bool command_is_running(const struct command *command)
{
    return command->pid && !command->ended;
}
