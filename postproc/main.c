/* tprof: reports on traces and their snapshots. Only here are errors printed and statuses chosen.
 */
#include "common/base/cli.h"
#include "common/base/input_file.h"
#include "common/base/report.h"
#include "formats/dump/dump.h"
#include "postproc/destination.h"
#include "postproc/interactive.h"
#include "postproc/load/inputs.h"
#include "postproc/remarks/remarks.h"
#include "postproc/report.h"

enum {
    STATUS_FAILURE = 1,
    STATUS_USAGE = 2,
    STATUS_GATE = 3,
};

static struct error *dump_files(const struct options *options, FILE *out)
{
    AUTO_ARENA struct arena arena = {0};
    vector_each (input, &options->inputs) {
        const char *path = inputs_complete(*input, &arena);
        AUTO_CLOSE int fd = -1;
        TRY(input_open_stream(path, &fd));
        bool is_snapshot = inputs_holds_snapshot(path, fd);
        TRY((is_snapshot ? dump_syms : dump_trc)(fd, inputs_shown_name(path), out));
    }
    return NULL;
}

static struct error *run(const struct options *options, bool *gate_tripped)
{
    if (options->action == ACTION_REPORT)
        return options->is_interactive ? interactive_run(options)
                                       : report_run(options, gate_tripped);
    bool reads_files = options->action == ACTION_LOOKUP || options->action == ACTION_DUMP;
    AUTO_DESTINATION struct destination destination = {0};
    TRY(destination_open(&destination, reads_files ? options->output : NULL, all_formats));
    if (options->action == ACTION_LOOKUP)
        TRY(report_lookup(options, destination.stream));
    else if (options->action == ACTION_DUMP)
        TRY(dump_files(options, destination.stream));
    else if (options->action == ACTION_HELP)
        options_print_help(destination.stream);
    else
        fputs("tprof " TPROF_VERSION "\n", destination.stream);
    return destination_finish(&destination);
}

int main(int argc, char **argv)
{
    AUTO_OPTIONS struct options options = options_default();
    bool gate_tripped = false;
    struct error *error = options_parse(argc, argv, &options);
    CLEANUP(remarks_free) struct remarks remarks = {0};
    for (size_t i = 0; !error && i < options.remark_paths.count; i++) {
        error = remarks_read(&remarks, options.remark_paths.items[i]);
        options.settings.remarks = &remarks;
    }
    if (!error)
        error = run(&options, &gate_tripped);
    if (!error)
        return gate_tripped ? STATUS_GATE : EXIT_SUCCESS;
    int status = error->usage ? STATUS_USAGE : STATUS_FAILURE;
    report_error(error);
    return status;
}
