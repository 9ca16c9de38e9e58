#include "postproc/option_table.h"

#include "postproc/outputs.h"

#define LONG CLI_FIRST_LONG
/* clang-format off */
#define KIND_OF(value) \
    _Generic((value), bool: OPTION_FLAG, const char *: OPTION_TEXT, string_vector: OPTION_LIST, \
             range_vector: OPTION_RANGES, unsigned: OPTION_NUMBER)
/* clang-format on */
#define INTO(field) KIND_OF(((struct options *)0)->field), offsetof(struct options, field)
#define NUMBER(field, least, most) INTO(field), .min = (least), .max = (most)
#define CHOICE(name, first, ...)                                                                   \
    OPTION_CHOICE, offsetof(struct options, name), (first), .choices = (const char *const[])       \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
#define SECTION(which) OPTION_SECTION, .classic = true, .section = (which)
#define ACTION(which) OPTION_ACTION, .action = (which)
#define FOR_TOOLS(collect, gensyms)                                                                \
    OPTION_FOR_TOOLS, .for_collect = (collect), .for_gensyms = (gensyms)

static const struct option_row rows[] = {
    {.cli.help = "What to show:"},
    {{'i', "interactive", NULL, "browse in the terminal"}, INTO(is_interactive)},
    {{LONG, "live", NULL, "the same, while recording"}, INTO(is_live)},
    /* print_options() writes the help of these three. */
    {{LONG, "view", "VIEW"}, OPTION_VIEW},
    {{LONG, "format", "FORMAT"}, OPTION_FORMAT},
    {{'o', "output", "FILE"}, INTO(output)},
    {{LONG, "top", "N", "only the first N rows"}, NUMBER(settings.top, 1, UINT32_MAX)},
    {{'l', "limit", "PERCENT", "only rows with at least this share"},
     OPTION_LIMIT,
     .classic = true},
    {{LONG, "sort", "ORDER", "self, total or name"},
     CHOICE(settings.order, ORDER_SELF, "self", "total", "name")},
    {{LONG, "sort-event", "EVENT", "the event that orders and limits the rows"},
     INTO(query.sort_event)},
    {{LONG, "metric", "NAME=EXPRESSION",
      "add a column of arithmetic on events, as in 'cpi=cycles/instructions'; or just cpi, ipc, "
      "cache-miss-rate or branch-miss-rate"},
     OPTION_METRIC},
    {{LONG, "remarks", "FILE|DIR",
      "the compiler's reasons, for the loops and advice views: from gcc -fopt-info-vec-all or "
      "clang -fsave-optimization-record"},
     INTO(remark_paths)},
    {{'u', "user", NULL, "user programs"}, SECTION(SECTION_USER)},
    {{'s', "shared", NULL, "shared libraries"}, SECTION(SECTION_SHARED)},
    {{'k', "kernel", NULL, "the kernel"}, SECTION(SECTION_KERNEL)},
    {{'e', "extensions", NULL, "kernel modules; without any of these four, all are shown"},
     SECTION(SECTION_KMOD)},
    {{'t', "per-thread", NULL, "repeat the tables for each thread"},
     INTO(settings.per_thread),
     .classic = true},
    {{'z', "ticks", NULL, "add sample counts, addresses and sizes"},
     INTO(settings.ticks),
     .classic = true},
    {{LONG, "no-inline", NULL, "count inlined code with the function that holds it"},
     INTO(query.naming.no_inline)},
    {{LONG, "own-code", NULL,
      "charge system libraries, headers and runtimes to your code that called them"},
     INTO(query.own_code)},
    {{LONG, "fold", "PATTERN",
      "charge these functions, modules or source files to their callers; may be repeated"},
     INTO(query.folded)},
    {{LONG, "names", "LENGTH", "short or full; short where the width is limited"},
     CHOICE(names, NAMES_SHORT, "short", "full")},
    {{LONG, "no-demangle", NULL, "show C++ and Rust symbols as they are stored"},
     INTO(query.naming.no_demangle)},
    {{LONG, "inverted", NULL, "turn the tree over: sampled functions first, then callers"},
     INTO(settings.inverted)},
    {{LONG, "invert"}, INTO(settings.inverted)},
    {{LONG, "skid", NULL, "move the samples of imprecise events back one instruction"},
     INTO(settings.skid)},
    {{LONG, "color", "WHEN", "auto (on a terminal, unless NO_COLOR is set), always or never"},
     CHOICE(colour, COLOUR_AUTO, "auto", "always", "never")},
    {{LONG, "colour", "WHEN"}, CHOICE(colour, COLOUR_AUTO, "auto", "always", "never")},
    {{LONG, "width", "COLUMNS", "fit text to this width; a terminal's own by default"},
     NUMBER(width, 20, 100000)},

    {.cli.help = "Filters:"},
    {{'p', "process", "NAME,...", "only these programs, with tables for each process"},
     INTO(query.filters.commands),
     .classic = true,
     .separator = ','},
    {{'P', "pid", "PID,...", "only these processes, with tables for each"},
     INTO(query.filters.pids),
     .classic = true},
    {{LONG, "rank", "RANK,...", "only these MPI ranks, as in 0,4-7"}, INTO(query.filters.ranks)},
    {{LONG, "thread", "NAME|TID", "only this thread; may be repeated"},
     INTO(query.filters.threads)},
    {{LONG, "under", "FUNCTION", "only what ran beneath this function, as a profile of its own"},
     INTO(query.under)},
    {{LONG, "reason", "REASON", "only waits of this kind, such as lock, disk or socket"},
     OPTION_REASON},
    {{LONG, "time", "FROM,TO", "only this span, in seconds from the start; either may be empty"},
     OPTION_TIME},
    {{LONG, "since", "DATE",
      "only runs that started then or later: 2026-03-01T14:30, or an age such as 2h"},
     OPTION_DATE,
     offsetof(struct options, choice.since)},
    {{LONG, "until", "DATE", "only runs that started before then"},
     OPTION_DATE,
     offsetof(struct options, choice.until)},
    {{LONG, "tag", "KEY=VALUE", "only runs with this tag; when recording, give the run this tag"},
     OPTION_TAG},
    {{LONG, "function", "NAME", "only this function; may be repeated"},
     INTO(query.filters.functions)},
    {{LONG, "module", "NAME", "only this program or library; may be repeated"},
     INTO(query.filters.modules)},

    {.cli.help = "Names and sources:"},
    {{'S', "search", "DIR:DIR", "look here for binaries and debug files, by identity"},
     INTO(search.directories)},
    {{LONG, "sysroot", "DIR", "look for the target's paths inside DIR"}, INTO(search.sysroot)},
    {{LONG, "jit", "FILE[@PID]", "name generated code from a perf map, a jitdump or an ELF file"},
     INTO(search.jit_files)},
    {{LONG, "debuginfod", NULL, "ask the servers of DEBUGINFOD_URLS for what is missing"},
     INTO(search.debuginfod)},
    {{LONG, "debuginfod-deadline", "SECONDS", "the time that they get in all (60)"},
     INTO(search.deadline)},
    {{LONG, "store", "DIR", "the snapshots that all runs share; also TPROF_STORE"},
     INTO(search.store)},
    {{LONG, "save-syms", NULL, "add what these find to the trace's snapshot"}, INTO(search.save)},
    {{LONG, "source", NULL, "have gensyms put the source text into the snapshot"},
     FOR_TOOLS(NULL, "--source")},
    {{'M', "source-path", "DIR:DIR", "look here for source files"},
     INTO(settings.source_directories),
     .separator = ':'},
    {{LONG, "source-map", "OLD=NEW", "source paths under OLD are now under NEW"},
     OPTION_SOURCE_MAP},
    {{LONG, "context", "N", "source lines to show around each sampled one"},
     NUMBER(settings.context_lines, 0, 1000000)},

    {.cli.help = "Comparing:"},
    {{LONG, "base", "FILE|DIR", "compare with this run; repeat it for several"}, INTO(base_inputs)},
    {{LONG, "fail-above", "PERCENT",
      "exit with 3 if the total or a function grew significantly, by more than this share of the "
      "base's total"},
     OPTION_FAIL_ABOVE},

    {.cli.help = "Recording:"},
    {{'x', "execute", NULL, "the rest is a command: profile the whole machine while it runs"},
     INTO(recording.whole_machine),
     .classic = true},
    {{'r', "root", "ROOT", "the files are ROOT.trc, ROOT.syms and ROOT.prof"},
     INTO(root),
     .classic = true},
    {{'A', "keep", NULL, "keep ROOT.trc and ROOT.syms"}, INTO(recording.keep)},
    {{'g', "call-stacks", NULL, "record call stacks"}, FOR_TOOLS("-g", NULL)},
    {{LONG, "wall", NULL, "also record the time that threads wait; implies -g"},
     FOR_TOOLS("--wall", NULL)},
    {{LONG, "heap", "[=BYTES]", "also sample allocations, one for every BYTES; implies -g"},
     FOR_TOOLS("--heap", NULL)},
    {{LONG, "python", NULL, "Python frames among the native ones; implies -g"},
     FOR_TOOLS("--python", NULL)},
    {{LONG, "stacks", "HOW", "record call stacks by cfi (what -g means) or fp"},
     FOR_TOOLS("--stacks", NULL)},
    {{'F', "frequency", "HZ", "samples a second"}, FOR_TOOLS("-F", NULL)},
    {{LONG, "event", "LIST", "events to sample, as tcollect --list-events names them"},
     FOR_TOOLS("-e", NULL)},
    {{LONG, "attach", "PID,...", "record running processes, until Ctrl-C or -d"},
     INTO(recording.attach)},
    {{LONG, "children", NULL,
      "also what those have already started; and go on until every child has ended"},
     FOR_TOOLS("--children", NULL)},
    {{'T', "buffer-size", "SIZE", "the kernel's sample buffer for each CPU"},
     FOR_TOOLS("-T", NULL)},
    {{'d', "duration", "SECONDS", "stop recording after this long"}, FOR_TOOLS("-d", NULL)},
    {{LONG, "rotate", "SECONDS", "with -o DIR/, keep a complete trace for each interval there"},
     INTO(recording.rotate)},
    {{'L', "size-limit", "SIZE", "the most that the trace may take, or with --rotate the folder"},
     FOR_TOOLS("-L", NULL)},
    {{LONG, "backend", "NAME", "auto, perf or ptrace"}, FOR_TOOLS("--backend", NULL)},
    {{LONG, "no-code", NULL, "keep binaries, code bytes and arguments out of both files"},
     FOR_TOOLS("--no-code", "--no-code")},
    {{LONG, "via", "'PREFIX'", "record on another machine, through ssh, docker exec or the like"},
     INTO(recording.via)},

    {.cli.help = "Other work:"},
    {{LONG, "lookup", "ADDRESS",
      "explain [MODULE:]ADDRESS, in hexadecimal; with -, those on standard input"},
     INTO(lookups)},
    {{LONG, "dump", NULL, "print traces and snapshots as text"}, ACTION(ACTION_DUMP)},
    {{'h', "help", NULL, "show this help"}, ACTION(ACTION_HELP)},
    {{LONG, "version", NULL, "show the version"}, ACTION(ACTION_VERSION)},
};

struct cli_option *option_table_for_cli(size_t *count)
{
    struct cli_option *options = must_calloc(COUNT_OF(rows), sizeof *options);
    for (*count = 0; *count < COUNT_OF(rows); ++*count) {
        options[*count] = rows[*count].cli;
        options[*count].id += options[*count].id == LONG ? (int)*count : 0;
    }
    return options;
}

const struct option_row *option_table_row(int id)
{
    size_t index = id >= LONG ? (size_t)(id - LONG) : 0;
    while (id < LONG && rows[index].cli.id != id)
        index++;
    return &rows[index];
}

static const char *mark_default(const char *list, struct arena *arena)
{
    int first = (int)strcspn(list, ",");
    return arena_format(arena, "%.*s (the default)%s", first, list, list + first);
}

static void print_options(FILE *out)
{
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct cli_option option = rows[i].cli;
        if (rows[i].kind == OPTION_VIEW)
            option.help =
                arena_format(&arena, "%s; by default overview on a terminal, and otherwise summary",
                             view_list(0, " or ", &arena));
        else if (rows[i].kind == OPTION_FORMAT)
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
          "  tprof -g -- ./app                       profile a program here\n"
          "  tprof -i app.trc                        browse it\n"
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
