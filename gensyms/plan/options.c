#include "gensyms/plan/options.h"

#include <unistd.h>

#include "common/base/cli.h"
#include "common/base/text.h"
#include "formats/syms/store.h"

#define DEFAULT_DEADLINE 60

enum {
    OPTION_SYSROOT = CLI_FIRST_LONG,
    OPTION_JIT,
    OPTION_STORE,
    OPTION_DEBUGINFOD,
    OPTION_DEADLINE,
    OPTION_FULL,
    OPTION_SOURCE,
    OPTION_NO_CODE,
    OPTION_VERSION,
};

static const struct cli_option table[] = {
    {.help = "Which modules (default: all that are loaded now, and the kernel):"},
    {'t', "trace", "TRACE|DIR|-", "those of a trace, or of the traces in DIR; may be repeated"},
    {'p', "pid", "PID,...", "those that these processes have loaded, and the kernel"},
    {'b', "binary", "BINARY,...", "add these programs or libraries"},
    {'k', "kernel", "[KERNEL]", "add a vmlinux or a copy of kallsyms, or else the running kernel"},
    {'s', "only-named", NULL, "only the modules that -b and -k name"},
    {.help = "Where to look:"},
    {'S', "search", "DIR:DIR", "search these folders for files that match, whatever their names"},
    {OPTION_SYSROOT, "sysroot", "DIR", "a copy of the target's root file system"},
    {OPTION_JIT, "jit", "FILE[@PID]",
     "names for generated code: a perf map, a jitdump, or ELF with run-time addresses"},
    {OPTION_DEBUGINFOD, "debuginfod", NULL,
     "ask the servers of DEBUGINFOD_URLS for what is missing"},
    {OPTION_DEADLINE, "debuginfod-deadline", "SECONDS", "the time that they get in all (60)"},
    {.help = "What to store:"},
    {OPTION_STORE, "store", "DIR",
     "put whole modules in this folder, which all runs share; with -t, also TPROF_STORE"},
    {OPTION_FULL, "full", NULL, "lines and code for every function, not only the sampled ones"},
    {OPTION_SOURCE, "source", NULL, "the text of the source files too"},
    {OPTION_NO_CODE, "no-code", NULL, "no machine code, so that the snapshot can be shared"},
    {'o', "output", "FILE|-",
     "default: ROOT.syms for ROOT.trc, DIR/HOST.syms for DIR, else standard output"},
    {.help = "Other:"},
    {'q', "quiet", NULL, "print no summary, and no warning for a file that is only missing"},
    {'h', "help", NULL, "show this help"},
    {OPTION_VERSION, "version", NULL, "show the version"},
};

void options_print_help(FILE *out)
{
    fputs("Usage: gensyms -t TRACE|DIR|- [options]\n"
          "       gensyms [-p PID,...] [-b BINARY,...] [-k [KERNEL]] [options] > FILE.syms\n"
          "\n"
          "Writes a snapshot of function names, source lines and machine code, with which\n"
          "tprof explains a trace on any machine.\n",
          out);
    cli_print_options(table, COUNT_OF(table), out);
    fputs("\nExamples:\n"
          "  gensyms -t app.trc                  write app.syms, or add to it\n"
          "  gensyms -t app.trc -S build/        add names from unstripped or debug files\n"
          "  gensyms -t app.trc --sysroot root/  read the target's files from a copy\n"
          "  gensyms -t app.trc -k vmlinux       add the kernel's lines and inlines\n"
          "  gensyms --store store/ -S build/    keep a build's names, for all its runs\n"
          "  gensyms -t job/                     once on each node of an MPI job\n"
          "  gensyms -k -s -b ./app > app.syms   one program and the kernel, with no trace\n",
          out);
}

/* A list, unless the whole of it is the name of a file. */
static void add_paths(struct options *options, const char *list, char separator,
                      string_vector *paths)
{
    if (access(list, F_OK) == 0)
        vector_push(paths, list);
    else
        text_split(list, separator, &options->arena, paths);
}

static struct error *add_pids(struct options *options, const char *list)
{
    AUTO_VECTOR string_vector words = {0};
    text_split(list, ',', &options->arena, &words);
    if (!words.count)
        return error_usage("-p needs a process id");
    vector_each (word, &words) {
        uint64_t pid;
        TRY(cli_integer("-p", *word, 1, INT32_MAX, &pid));
        vector_push(&options->pids, pid);
    }
    return NULL;
}

static void add_jit(struct options *options, const char *value)
{
    struct jit_option jit = {.path = value};
    const char *at = strrchr(value, '@');
    uint64_t pid;
    if (at && access(value, F_OK) != 0 && text_parse_decimal(text_bytes(at + 1), &pid) && pid &&
        pid <= INT32_MAX)
        jit = (struct jit_option){arena_copy(&options->arena, value, at - value), pid};
    vector_push(&options->jits, jit);
}

static struct error *refuse_word(const char *word)
{
    if (text_ends_with(word, ".trc"))
        return error_usage("unexpected argument '%s'; did you mean -t %s?", word, word);
    return error_usage("unexpected argument '%s'; a trace goes after -t and a binary after -b",
                       word);
}

static struct error *apply(struct options *options, int id, const char *value)
{
    switch (id) {
    case 't':
        vector_push(&options->traces, value);
        return NULL;
    case 'p':
        return add_pids(options, value);
    case 'b':
        add_paths(options, value, ',', &options->binaries);
        return NULL;
    case 'k':
        if (value)
            vector_push(&options->kernel_files, value);
        options->running_kernel |= !value;
        return NULL;
    case 'S':
        add_paths(options, value, ':', &options->search_directories);
        return NULL;
    case OPTION_SYSROOT:
        options->sysroot = value;
        return NULL;
    case OPTION_STORE:
        options->store = value;
        return *value ? NULL : error_usage("--store needs a folder");
    case OPTION_DEADLINE:
        return cli_number("--debuginfod-deadline", value, 0.001, 1e6, &options->deadline);
    case OPTION_JIT:
        add_jit(options, value);
        return NULL;
    case 'o':
        options->output = value;
        return NULL;
    case CLI_WORD:
        return refuse_word(value);
    default:
        options->only_named |= id == 's';
        options->debuginfod |= id == OPTION_DEBUGINFOD;
        options->full |= id == OPTION_FULL;
        options->source |= id == OPTION_SOURCE;
        options->no_code |= id == OPTION_NO_CODE;
        options->quiet |= id == 'q';
        options->help |= id == 'h';
        options->version |= id == OPTION_VERSION;
        return NULL;
    }
}

/* Such a snapshot is on its way to another machine. */
static bool writes_to_stream(const struct options *options)
{
    return text_equal(options->output ? options->output : options->traces.items[0], "-");
}

struct error *options_parse(int argc, char **argv, struct options *options)
{
    struct cli cli = cli_start(table, COUNT_OF(table), argc, argv);
    options->deadline = DEFAULT_DEADLINE;
    for (;;) {
        int id;
        const char *value;
        TRY(cli_next(&cli, &id, &value));
        if (id == CLI_END)
            break;
        TRY(apply(options, id, value));
    }
    bool names_any = options->binaries.count || options->kernel_files.count ||
                     options->running_kernel || options->jits.count;
    if (options->help || options->version)
        return NULL;
    if (options->debuginfod && !options->traces.count)
        return error_usage("--debuginfod fetches only what a trace has sampled, so it needs -t");
    if (options->store && !options->traces.count && !options->pids.count) {
        names_any |= options->search_directories.count != 0;
        options->only_named |= names_any;
    }
    if (!options->store && options->traces.count && !writes_to_stream(options))
        options->store = store_of_environment();
    if (options->only_named && !names_any)
        return error_usage(
            "-s keeps only the modules that -b, -k and --jit name, and none is given");
    return NULL;
}

void options_free(struct options *options)
{
    vector_free(&options->traces);
    vector_free(&options->pids);
    vector_free(&options->binaries);
    vector_free(&options->kernel_files);
    vector_free(&options->search_directories);
    vector_free(&options->jits);
    arena_free(&options->arena);
}
