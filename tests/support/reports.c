#include "tests/support/reports.h"

#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/text.h"
#include "postproc/report.h"
#include "tests/support/memory_file.h"

static struct error *run_lookup(const struct options *options)
{
    FILE *out = must_exist(fopen(options->output, "we"));
    struct error *error = report_lookup(options, out);
    fclose(out);
    return error;
}

struct error *reports_run(const char *words, struct bytes trace, struct bytes snapshot,
                          struct buffer *out)
{
    AUTO_MEMORY_FILE struct memory_file trace_file = memory_file_of(trace);
    AUTO_MEMORY_FILE struct memory_file snapshot_file = memory_file_of(snapshot);
    AUTO_MEMORY_FILE struct memory_file report = memory_file_of((struct bytes){0});
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector argv = {0};
    text_split(arena_format(&arena, "tprof %s %s -o %s %s", trace_file.path, snapshot_file.path,
                            report.path, words),
               ' ', &arena, &argv);
    vector_push(&argv, NULL);

    AUTO_OPTIONS struct options options = options_default();
    bool gate_tripped;
    TRY(options_parse((int)argv.count - 1, (char **)argv.items, &options));
    if (options.base_inputs.count)
        options.base_inputs.items[0] = trace_file.path;
    TRY(options.action == ACTION_LOOKUP ? run_lookup(&options)
                                        : report_run(&options, &gate_tripped));
    lseek(report.fd, 0, SEEK_SET);
    return input_read_all(report.fd, SIZE_MAX / 2, out);
}
