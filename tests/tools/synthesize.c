/*
 * Usage: synthesize ROOT [FIELD=NUMBER...]
 *
 * Writes ROOT.trc and ROOT.syms with the fields of `struct synthetic`. With ranks=N, ROOT is a
 * folder that gets a trace for each rank, and only rank number `rank` gets the extra samples.
 */
#include <inttypes.h>
#include <sys/stat.h>

#include "common/base/cli.h"
#include "common/base/output_file.h"
#include "common/base/report.h"
#include "formats/trc/trc.h"
#include "tests/support/synthetic.h"

static struct error *set_field(struct synthetic *shape, const char *argument)
{
    static const char *const names[] = {"seed",    "samples",   "functions", "modules", "processes",
                                        "threads", "depth",     "frequency", "rank",    "ranks",
                                        "extra",   "generated", "labels",    "kind",    "first",
                                        "size",    "spacing"};
    uint64_t *fields[] = {&shape->seed,      &shape->samples, &shape->functions, &shape->modules,
                          &shape->processes, &shape->threads, &shape->depth,     &shape->frequency,
                          &shape->rank,      &shape->ranks,   &shape->extra,     &shape->generated,
                          &shape->labels,    &shape->kind,    &shape->first,     &shape->size,
                          &shape->spacing};
    const char *equals = strchrnul(argument, '=');
    AUTO_FREE char *name = must_strndup(argument, (size_t)(equals - argument));
    size_t index = 0;
    TRY(cli_choice("field", name, names, COUNT_OF(names), &index));
    uint64_t most = fields[index] == &shape->kind ? EVENT_KINDS - 1 : UINT32_MAX;
    return cli_integer(name, equals + (*equals != 0), 0, most, fields[index]);
}

/* Frees `path`. */
static struct error *save(char *path, void (*make)(const struct synthetic *, struct buffer *),
                          const struct synthetic *shape)
{
    AUTO_FREE char *owned = path;
    AUTO_BUFFER struct buffer contents = {0};
    AUTO_OUTPUT struct output_file file = {0};
    make(shape, &contents);
    TRY(output_open(owned, &file));
    TRY(output_write(&file, contents.data, contents.size));
    return output_publish(&file, OUTPUT_REPLACE);
}

static struct error *run(int argc, char **argv)
{
    struct synthetic shape = {.samples = 1000, .functions = 200, .modules = 4};
    if (argc < 2)
        return error_new("usage: synthesize ROOT [FIELD=NUMBER...]");
    for (int i = 2; i < argc; i++)
        TRY(set_field(&shape, argv[i]));
    if (!shape.ranks) {
        TRY(save(must_format("%s.trc", argv[1]), synthetic_trace, &shape));
        return save(must_format("%s.syms", argv[1]), synthetic_snapshot, &shape);
    }
    mkdir(argv[1], 0700);
    for (uint64_t rank = 0; rank < shape.ranks; rank++) {
        struct synthetic one = shape;
        one.rank = shape.first + rank;
        one.extra = rank == shape.rank ? shape.extra : 0;
        TRY(save(must_format("%s/rank%" PRIu64 ".trc", argv[1], rank), synthetic_trace, &one));
    }
    return save(must_format("%s/job.syms", argv[1]), synthetic_snapshot, &shape);
}

int main(int argc, char **argv)
{
    struct error *error = run(argc, argv);
    if (!error)
        return 0;
    report_error(error);
    return 1;
}
