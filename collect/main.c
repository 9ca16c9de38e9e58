/* tcollect: samples a command, processes or the machine, and writes a trace. */
#include <errno.h>

#include "collect/import/import.h"
#include "collect/ptrace/ptrace_source.h"
#include "collect/session/command.h"
#include "collect/session/control.h"
#include "collect/session/session.h"
#include "collect/source/available.h"
#include "collect/source/perf_source.h"
#include "common/base/cli.h"
#include "common/base/report.h"

enum {
    EXIT_USAGE = 2
};

/* `options` is the session's, and loses -a when only the command may be recorded. */
static struct error *record(struct session *session, struct options *options)
{
    struct perf_system system = perf_system_real();
    bool refused = true;
    struct error *failure =
        options->backend == BACKEND_PTRACE ? NULL : perf_source_run(session, &system, &refused);
    if (refused && options->whole_machine && options->or_command) {
        session_warn(session, "recording only the command: %s",
                     failure ? failure->message : "ptrace cannot record the whole machine");
        error_free(failure);
        options->whole_machine = false;
        return record(session, options);
    }
    if (!refused || options->backend == BACKEND_PERF || options->whole_machine)
        return failure;
    if (failure)
        session_warn(session, "sampling with ptrace instead: %s", failure->message);
    error_free(failure);
    return ptrace_source_run(session);
}

static struct error *run_session(struct options *options, int *status)
{
    struct session *session;
    bool importing = options->action == ACTION_IMPORT;
    *status = EXIT_COLLECTOR_FAILED;
    struct error *failure = session_new(options, &session);
    if (!failure)
        failure = session_close(session, importing ? import_run(session) : record(session, options),
                                status);
    if (failure && importing)
        *status = EXIT_FAILURE;
    return failure;
}

static struct error *print(const struct options *options)
{
    struct perf_system system = perf_system_real();
    if (options->action == ACTION_HELP)
        options_print_help(stdout);
    else if (options->action == ACTION_VERSION)
        puts("tcollect " TPROF_VERSION);
    else
        events_list(&system, stdout);
    return fflush(stdout) ? error_errno(errno, "cannot write standard output") : NULL;
}

static struct error *run(struct options *options, int *status)
{
    if (options->action == ACTION_RECORD || options->action == ACTION_IMPORT)
        return run_session(options, status);
    struct error *failure = options->action == ACTION_CONTROL
                                ? control_send(options->control_file, options->control)
                                : print(options);
    *status = failure ? EXIT_FAILURE : EXIT_SUCCESS;
    return failure;
}

int main(int argc, char **argv)
{
    CLEANUP(options_free) struct options options = {0};
    int status = EXIT_USAGE;
    struct error *failure = options_parse(argc, argv, &options);
    if (!failure)
        failure = run(&options, &status);
    if (failure) {
        status = failure->usage ? EXIT_USAGE : status;
        report_error(failure);
    }
    return status;
}
