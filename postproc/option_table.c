#include "postproc/option_table.h"

#include "postproc/options.h"
#include "postproc/outputs.h"

const struct cli_option option_table[] = {
    {.help = "What to show:"},
    /* print_options() writes the help of these three. */
    {OPTION_VIEW, "view", "VIEW"},
    {OPTION_FORMAT, "format", "FORMAT"},
    {'o', "output", "FILE"},
    {OPTION_TOP, "top", "N", "only the first N rows"},
    {'l', "limit", "PERCENT", "only rows with at least this share"},
    {OPTION_SORT_EVENT, "sort-event", "EVENT", "the event that orders and limits the rows"},
    {'u', "user", NULL, "user programs"},
    {'s', "shared", NULL, "shared libraries"},
    {'k', "kernel", NULL, "the kernel"},
    {'e', "extensions", NULL, "kernel modules; without any of these four, all are shown"},
    {'t', "per-thread", NULL, "repeat the tables for each thread"},
    {'z', "ticks", NULL, "add sample counts, addresses and sizes"},
    {OPTION_NO_INLINE, "no-inline", NULL, "count inlined code with the function that holds it"},
    {OPTION_NO_DEMANGLE, "no-demangle", NULL, "show C++ and Rust symbols as they are stored"},
    {OPTION_INVERTED, "inverted", NULL,
     "turn the tree over: sampled functions first, then callers"},
    {OPTION_INVERTED, "invert"},
    {OPTION_SKID, "skid", NULL, "move the samples of imprecise events back one instruction"},
    {OPTION_COLOR, "color", "WHEN",
     "auto (on a terminal, unless NO_COLOR is set), always or never"},
    {OPTION_COLOR, "colour", "WHEN"},
    {OPTION_WIDTH, "width", "COLUMNS", "fit text to this width; a terminal's own by default"},

    {.help = "Filters:"},
    {'p', "process", "NAME,...", "only these programs, with tables for each process"},
    {'P', "pid", "PID,...", "only these processes, with tables for each"},
    {OPTION_RANK, "rank", "RANK,...", "only these MPI ranks, as in 0,4-7"},
    {OPTION_TIME, "time", "FROM,TO",
     "only this span, in seconds from the start; either may be empty"},
    {OPTION_FUNCTION, "function", "NAME", "only this function; may be repeated"},
    {OPTION_MODULE, "module", "NAME", "only this program or library; may be repeated"},

    {.help = "Names and sources:"},
    {'S', "search", "DIR:DIR", "look here for binaries and debug files, by identity"},
    {OPTION_SYSROOT, "sysroot", "DIR", "look for the target's paths inside DIR"},
    {OPTION_JIT, "jit", "FILE[@PID]",
     "name generated code from a perf map, a jitdump or an ELF file"},
    {OPTION_SAVE_SYMS, "save-syms", NULL, "add what those three find to the trace's snapshot"},
    {OPTION_SOURCE, "source", NULL, "have gensyms put the source text into the snapshot"},
    {'M', "source-path", "DIR:DIR", "look here for source files"},
    {OPTION_SOURCE_MAP, "source-map", "OLD=NEW", "source paths under OLD are now under NEW"},
    {OPTION_CONTEXT, "context", "N", "source lines to show around each sampled one"},

    {.help = "Comparing:"},
    {OPTION_BASE, "base", "FILE|DIR", "compare with this run; repeat it for several"},
    {OPTION_FAIL_ABOVE, "fail-above", "PERCENT",
     "exit with 3 if the total or a function grew significantly, by more than this share of the "
     "base's total"},

    {.help = "Recording:"},
    {'x', "execute", NULL, "the rest is a command: profile the whole machine while it runs"},
    {'r', "root", "ROOT", "the files are ROOT.trc, ROOT.syms and ROOT.prof"},
    {'A', "keep", NULL, "keep ROOT.trc and ROOT.syms"},
    {'g', "call-stacks", NULL, "record call stacks"},
    {OPTION_STACKS, "stacks", "HOW", "record call stacks by cfi (what -g means) or fp"},
    {'F', "frequency", "HZ", "samples a second"},
    {OPTION_EVENT, "event", "LIST", "events to sample, as tcollect --list-events names them"},
    {OPTION_ATTACH, "attach", "PID,...", "record running processes, until Ctrl-C or -d"},
    {'d', "duration", "SECONDS", "stop recording after this long"},
    {OPTION_BACKEND, "backend", "NAME", "auto, perf or ptrace"},
    {OPTION_NO_CODE, "no-code", NULL, "keep binaries and code bytes out of both files"},
    {OPTION_VIA, "via", "'PREFIX'",
     "record on another machine, through ssh, docker exec or the like"},

    {.help = "Other work:"},
    {OPTION_LOOKUP, "lookup", "ADDRESS",
     "explain [MODULE:]ADDRESS, in hexadecimal; with -, those on standard input"},
    {OPTION_DUMP, "dump", NULL, "print traces and snapshots as text"},
    {'h', "help", NULL, "show this help"},
    {OPTION_VERSION, "version", NULL, "show the version"},
};

const size_t option_table_size = COUNT_OF(option_table);

static const char *mark_default(const char *list, struct arena *arena)
{
    int first = (int)strcspn(list, ",");
    return arena_format(arena, "%.*s (the default)%s", first, list, list + first);
}

static void print_options(FILE *out)
{
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < option_table_size; i++) {
        struct cli_option option = option_table[i];
        if (option.id == OPTION_VIEW)
            option.help = mark_default(view_list(0, " or ", &arena), &arena);
        else if (option.id == OPTION_FORMAT)
            option.help = mark_default(format_list(0, "", " or ", &arena), &arena);
        else if (option.id == 'o')
            option.help = arena_format(&arena, "write here; a name that ends in %s sets the format",
                                       format_list(FORMAT_BY_ENDING, ".", " or ", &arena));
        cli_print_options(&option, 1, out);
    }
}

void options_print_help(FILE *out)
{
    fputs(
        "Usage: tprof [OPTION...] FILE|DIR...          report on traces and their snapshots\n"
        "       tprof [OPTION...] -- COMMAND...        record a command, and report\n"
        "       tprof [-A] [-r ROOT] -x COMMAND...     record the whole machine; write ROOT.prof\n"
        "       tprof [OPTION...] -r ROOT              ROOT.trc and ROOT.syms to ROOT.prof\n"
        "       tprof FILE... --lookup [MODULE:]ADDRESS|-\n"
        "       tprof --dump FILE...\n"
        "\n"
        "Shows where CPU time went, from the files that tcollect and gensyms wrote.\n",
        out);
    print_options(out);
    fputs("\n"
          "Examples:\n"
          "  tprof --view functions -- ./app         profile a program here\n"
          "  tprof app.trc --view lines --top 20     its hottest statements\n"
          "  tprof app.trc -S build/                 add names from unstripped binaries\n"
          "  tprof app.trc --view callers --function solve\n"
          "  tprof app.trc -o app.html               one page with everything\n"
          "  tprof job/ --view ranks                 a whole MPI job\n"
          "  tprof new.trc --base old.trc --fail-above 2\n"
          "  tprof --via 'ssh card0' -A -r run -- ./app\n"
          "\n"
          "Exit status: 0, also with warnings; 1 failure; 2 usage; 3 --fail-above tripped.\n",
          out);
}
