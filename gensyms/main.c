#include <errno.h>
#include <signal.h>

#include "common/base/cli.h"
#include "common/base/report.h"
#include "gensyms/snapshot.h"

enum {
    EXIT_USAGE = 2
};

static struct error *run(int argc, char **argv)
{
    CLEANUP(options_free) struct options options = {0};
    TRY(options_parse(argc, argv, &options));
    if (options.help)
        options_print_help(stdout);
    else if (options.version)
        puts("gensyms " TPROF_VERSION);
    else
        return snapshot_take(&options);
    return fflush(stdout) == 0 ? NULL : error_errno(errno, "cannot write standard output");
}

int main(int argc, char **argv)
{
    /* A write that fails is reported, and its temporary file removed. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct error *error = run(argc, argv);
    if (!error)
        return EXIT_SUCCESS;
    int status = error->usage ? EXIT_USAGE : EXIT_FAILURE;
    report_error(error);
    return status;
}
