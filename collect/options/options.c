#include "collect/options/options.h"

#include "common/base/cli.h"
#include "common/base/input_file.h"
#include "common/base/text.h"
#include "formats/trc/tags.h"

enum {
    OPTION_OR_COMMAND = CLI_FIRST_LONG,
    OPTION_CHILDREN,
    OPTION_WALL,
    OPTION_HEAP,
    OPTION_PYTHON,
    OPTION_BACKEND,
    OPTION_STACKS,
    OPTION_STACK_SIZE,
    OPTION_LIST_EVENTS,
    OPTION_PAUSED,
    OPTION_CONTROL,
    OPTION_KEEP_LAST,
    OPTION_ROTATE,
    OPTION_TAG,
    OPTION_NO_CODE,
    OPTION_SAVE_LIMIT,
    OPTION_HANG_UP,
    OPTION_FROM_PERF,
    OPTION_SYSROOT,
    OPTION_VERSION,
};

enum {
    FREQUENCY_MAX = 1000000000,
    SIZE_LIMIT_MIN = 4 << 10,
    KEEP_LAST_MIN = 8 << 10,
    FOLDER_LIMIT_MIN = 16 << 10,
    STACK_SIZE_MIN = 256,
    OWN_EVENTS_MAX = 8,
    HEAP_GAP_DEFAULT = 128 << 10,
    HEAP_GAP_MAX = 64 << 20,
    BUFFER_SIZE_MAX = 1 << 30,
};

static const struct cli_option OPTIONS[] = {
    {0, NULL, NULL, "What to record (the default is COMMAND and everything it starts):"},
    {'p', "pid", "PID,...", "running processes, and what they start from now on"},
    {OPTION_CHILDREN, "children", NULL,
     "also what -p's processes have already started; and go on until every child has ended"},
    {'a', "all", NULL, "the whole machine"},
    {OPTION_OR_COMMAND, "or-command", NULL, "where -a is not permitted, record COMMAND alone"},
    {'d', "duration", "SECONDS", "stop recording after this long"},
    {OPTION_PAUSED, "paused", NULL, "take no samples until --control on"},
    {0, NULL, NULL, "How to sample:"},
    {'F', "frequency", "HZ", "samples a second for each running thread (997)"},
    {'e', "event", "EVENT[@PERIOD],...", "what to sample (cpu-clock), with :u, :k or :p"},
    {'g', NULL, NULL, "record call stacks; the same as --stacks=cfi"},
    {OPTION_WALL, "wall", NULL, "also the time that threads wait; implies -g"},
    {OPTION_HEAP, "heap", "[=BYTES]",
     "also allocations, one for every BYTES on average (128k); implies -g"},
    {OPTION_PYTHON, "python", NULL, "Python frames among the native ones; implies -g"},
    {OPTION_STACKS, "stacks", "cfi|fp", "unwind by unwind tables, or by frame pointers"},
    {OPTION_STACK_SIZE, "stack-size", "SIZE",
     "how much stack -g looks at (up to 64k, as -F allows)"},
    {'T', "buffer-size", "SIZE", "the kernel's sample buffer for each CPU"},
    {OPTION_BACKEND, "backend", "auto|perf|ptrace", "auto uses ptrace where perf is refused"},
    {0, NULL, NULL, "Output:"},
    {'o', "output", "FILE|DIR/|-",
     "the trace (COMMAND.trc); DIR/ gets a name for each host, rank and pid; with -, the "
     "command's output goes to standard error"},
    {'L', "limit", "SIZE", "stop recording when the trace reaches this size"},
    {OPTION_KEEP_LAST, "keep-last", NULL, "with -L, go on and keep the newest samples"},
    {OPTION_ROTATE, "rotate", "SECONDS",
     "with -o DIR/, a complete trace and its snapshot for each interval; -L then bounds the "
     "folder"},
    {OPTION_TAG, "tag", "KEY=VALUE", "a fact about the run, to select it by; may be repeated"},
    {OPTION_NO_CODE, "no-code", NULL,
     "keep binaries, generated code and arguments out of the trace"},
    {OPTION_SAVE_LIMIT, "save-limit", "SIZE",
     "the most to save of vanishing files, JIT maps and generated code (256M)"},
    {OPTION_HANG_UP, "hang-up", NULL, "send COMMAND a SIGHUP if the trace's reader goes away"},
    {'q', "quiet", NULL, "leave out the closing line"},
    {0, NULL, NULL, "Other jobs:"},
    {OPTION_CONTROL, "control", "on|off|stop", "steer the collector that is writing FILE"},
    {OPTION_FROM_PERF, "from-perf", "FILE|-", "convert a perf.data recording"},
    {'S', "search", "DIR:DIR", "where --from-perf looks for binaries to unwind with"},
    {OPTION_SYSROOT, "sysroot", "DIR", "the recorded machine's files, for --from-perf"},
    {OPTION_LIST_EVENTS, "list-events", NULL, "show what this machine can sample"},
    {'h', "help", NULL, "show this help"},
    {OPTION_VERSION, "version", NULL, "show the version"},
};

void options_print_help(FILE *out)
{
    fputs("Usage: tcollect [OPTION...] -- COMMAND...\n"
          "       tcollect [OPTION...] -p PID[,PID...] [-d SECONDS]\n"
          "       tcollect [OPTION...] -a [-d SECONDS | -- COMMAND...]\n"
          "       tcollect --control on|off|stop FILE\n"
          "       tcollect --from-perf perf.data\n"
          "Samples where programs spend their time, and writes a trace for gensyms and tprof.\n",
          out);
    cli_print_options(OPTIONS, COUNT_OF(OPTIONS), out);
    fputs("\nExamples:\n"
          "  tcollect -g -- ./app input.txt         record app.trc with call stacks\n"
          "  gensyms -t app.trc && tprof app.trc    add the names, then report\n"
          "  tcollect -p 1234 -d 10                 ten seconds of a running process\n"
          "  tcollect -e cycles,page-faults@100 -- ./app\n"
          "  tcollect --keep-last -L 10M -- ./server\n"
          "  tcollect -p 1234 -F 19 --rotate 600 -L 1G --tag fw=2.1 -o runs/\n"
          "  mpiexec -np 30 tcollect -F 100 -o job/ -- ./nbody\n"
          "\nThe exit status is the command's; 125 if recording failed, 126 if the command cannot\n"
          "be run, 127 if it was not found, and 2 for a mistake in the options.\n",
          out);
}

void options_free(struct options *options)
{
    vector_free(&options->pids);
    vector_free(&options->events);
    vector_free(&options->tags);
    vector_free(&options->search_path);
    arena_free(&options->text);
}

static struct error *add_pids(struct options *options, const char *list)
{
    AUTO_VECTOR string_vector words = {0};
    text_split(list, ',', &options->text, &words);
    if (!words.count)
        return error_usage("-p needs a process id");
    vector_each (word, &words) {
        uint64_t pid;
        TRY(cli_integer("-p", *word, 1, INT32_MAX, &pid));
        bool known = false;
        vector_each (earlier, &options->pids)
            known |= *earlier == pid;
        if (!known)
            vector_push(&options->pids, (uint32_t)pid);
    }
    return NULL;
}

/* The commas between a PMU's slashes belong to the event. */
static struct error *add_events(struct options *options, const char *list)
{
    size_t before = options->events.count;
    for (const char *at = list; *(at += strspn(at, ", \t"));) {
        const char *start = at;
        for (bool in_terms = false; *at && (in_terms || !strchr(", \t", *at)); at++)
            in_terms ^= *at == '/';
        vector_push(&options->events, arena_copy(&options->text, start, (size_t)(at - start)));
    }
    if (options->events.count > TRC_EVENTS_MAX)
        return error_usage("a trace holds at most %d events", TRC_EVENTS_MAX);
    return options->events.count == before ? error_usage("-e needs an event") : NULL;
}

static struct error *set_action(struct options *options, enum action action)
{
    if (options->action != ACTION_RECORD && options->action != action)
        return error_usage("--control, --from-perf and --list-events do not go together");
    options->action = action;
    return NULL;
}

static struct error *size_between(const char *option, const char *text, uint64_t min, uint64_t max,
                                  uint64_t *size)
{
    TRY(cli_size(option, text, size));
    AUTO_BUFFER struct buffer bound = {0};
    text_append_size(&bound, *size < min ? min : max);
    if (*size < min || *size > max)
        return error_usage("%s must be at %s %s, not '%s'", option, *size < min ? "least" : "most",
                           buffer_text(&bound), text);
    return NULL;
}

static struct error *set_choice(struct options *options, int id, const char *value)
{
    static const char *const backends[] = {"auto", "perf", "ptrace"};
    static const char *const stacks[] = {"none", "fp", "cfi"};
    static const char *const requests[] = {"on", "off", "stop"};
    size_t index;
    if (id == OPTION_BACKEND) {
        TRY(cli_choice("--backend", value, backends, COUNT_OF(backends), &index));
        options->backend = (enum backend)index;
    } else if (id == OPTION_STACKS) {
        TRY(cli_choice("--stacks", value, stacks, COUNT_OF(stacks), &index));
        options->stacks = (enum trc_stacks)index;
    } else {
        TRY(cli_choice("--control", value, requests, COUNT_OF(requests), &index));
        options->control = (enum control_request)index;
        return set_action(options, ACTION_CONTROL);
    }
    return NULL;
}

static struct error *set_number(struct options *options, int id, const char *value)
{
    uint64_t number;
    double seconds;
    switch (id) {
    case 'd':
        TRY(cli_number("-d", value, 0.001, 1e9, &seconds));
        options->duration_ns = (uint64_t)(seconds * 1e9);
        return NULL;
    case OPTION_ROTATE:
        TRY(cli_number("--rotate", value, 0.1, 1e9, &seconds));
        options->rotate_ns = (uint64_t)(seconds * 1e9);
        return NULL;
    case 'F':
        TRY(cli_integer("-F", value, 1, FREQUENCY_MAX, &number));
        options->frequency = (uint32_t)number;
        return NULL;
    case OPTION_STACK_SIZE:
        TRY(size_between("--stack-size", value, STACK_SIZE_MIN, 64 << 10, &number));
        options->stack_size = (uint32_t)MIN_OF((number + 7) / 8 * 8, UNWIND_STACK_MAX);
        options->stack_size_given = true;
        return NULL;
    case OPTION_HEAP:
        options->heap = HEAP_GAP_DEFAULT;
        return value ? size_between("--heap", value, 1, HEAP_GAP_MAX, &options->heap) : NULL;
    case 'T':
        return size_between("-T", value, 1, BUFFER_SIZE_MAX, &options->buffer_size);
    case 'L':
        return size_between("-L", value, SIZE_LIMIT_MIN, UINT64_MAX / 2, &options->size_limit);
    default:
        return cli_size("--save-limit", value, &options->save_limit);
    }
}

static bool *flag_of(struct options *options, int id)
{
    return id == 'a'                 ? &options->whole_machine
           : id == 'q'               ? &options->quiet
           : id == OPTION_OR_COMMAND ? &options->or_command
           : id == OPTION_CHILDREN   ? &options->children
           : id == OPTION_WALL       ? &options->wall
           : id == OPTION_PYTHON     ? &options->python
           : id == OPTION_PAUSED     ? &options->paused
           : id == OPTION_KEEP_LAST  ? &options->keep_last
           : id == OPTION_NO_CODE    ? &options->no_code
           : id == OPTION_HANG_UP    ? &options->hang_up
                                     : NULL;
}

static struct error *set_option(struct options *options, int id, const char *value)
{
    bool *flag = flag_of(options, id);
    if (flag) {
        *flag = true;
        return NULL;
    }
    switch (id) {
    case 'p':
        return add_pids(options, value);
    case 'e':
        return add_events(options, value);
    case 'g':
        options->stacks = options->stacks ? options->stacks : TRC_STACKS_CFI;
        return NULL;
    case 'o':
        options->output = value;
        return *value ? NULL : error_usage("-o needs a file name");
    case 'S':
        text_split(value, ':', &options->text, &options->search_path);
        return NULL;
    case OPTION_TAG:
        return trc_tags_add(&options->tags, value, &options->text);
    case OPTION_SYSROOT:
        options->sysroot = value;
        return NULL;
    case OPTION_FROM_PERF:
        options->perf_data = value;
        return set_action(options, ACTION_IMPORT);
    case OPTION_LIST_EVENTS:
        return set_action(options, ACTION_LIST_EVENTS);
    case OPTION_BACKEND:
    case OPTION_STACKS:
    case OPTION_CONTROL:
        return set_choice(options, id, value);
    default:
        return set_number(options, id, value);
    }
}

static struct error *check_recording(const struct options *options)
{
    if (!options->command && !options->pids.count && !options->whole_machine)
        return error_usage("nothing to record: give a command after --, or -p PID, or -a");
    if (options->pids.count && options->whole_machine)
        return error_usage("-a records every process, so it does not go with -p");
    if (options->or_command && !(options->whole_machine && options->command))
        return error_usage("--or-command needs -a and a command");
    if (options->whole_machine && options->backend == BACKEND_PTRACE && !options->or_command)
        return error_usage("the ptrace back end cannot record the whole machine");
    if (options->heap && (options->pids.count || !options->command))
        return error_usage("--heap must start the program, to put a library in front of its "
                           "allocator: give a command after --, and no -p");
    if (options->search_path.count || options->sysroot)
        return error_usage("-S and --sysroot go with --from-perf; to add names, use gensyms");
    if (options->stack_size_given && options->stacks != TRC_STACKS_CFI)
        return error_usage("--stack-size needs -g");
    return NULL;
}

static struct error *check_rotation(struct options *options)
{
    const char *output = options->output;
    bool is_stream = text_equal(output, "-");
    if (options->action != ACTION_RECORD)
        return error_usage("--rotate is only for recording");
    if (!is_stream && !(output && (text_ends_with(output, "/") || input_is_directory(output))))
        return error_usage("--rotate needs a folder for its traces: -o DIR/");
    if (options->keep_last)
        return error_usage("--rotate needs no --keep-last: with -L it removes the oldest traces");
    if (options->size_limit && (is_stream || options->size_limit < FOLDER_LIMIT_MIN))
        return error_usage("with --rotate, -L bounds a folder, to no less than %d KiB",
                           FOLDER_LIMIT_MIN >> 10);
    options->folder_limit = options->size_limit;
    options->size_limit = 0;
    if (options->folder_limit)
        options->save_limit = MIN_OF(options->save_limit, options->folder_limit / 2);
    return NULL;
}

static struct error *check(struct options *options)
{
    if (options->python && options->stacks == TRC_STACKS_FP)
        return error_usage("--python needs the stack copies of -g, not --stacks=fp");
    if (options->heap && options->stacks == TRC_STACKS_FP)
        return error_usage("--heap needs the stack copies of -g, not --stacks=fp");
    if ((options->wall || options->heap || options->python) && !options->stacks)
        options->stacks = TRC_STACKS_CFI;
    if ((options->wall || options->heap) && options->events.count > TRC_EVENTS_MAX - OWN_EVENTS_MAX)
        return error_usage("--wall and --heap leave room for %d events",
                           TRC_EVENTS_MAX - OWN_EVENTS_MAX);
    if (options->rotate_ns)
        TRY(check_rotation(options));
    if (options->keep_last && options->size_limit < KEEP_LAST_MIN)
        return error_usage("--keep-last needs -L SIZE, of at least %d KiB", KEEP_LAST_MIN >> 10);
    if (options->action == ACTION_RECORD)
        return check_recording(options);
    if (options->action == ACTION_CONTROL) {
        if (!options->command || options->command[1])
            return error_usage("--control needs one FILE, the trace that is being written");
        options->control_file = options->command[0];
        options->command = NULL;
    }
    if (options->command)
        return error_usage("unexpected '%s'", options->command[0]);
    if (options->pids.count || options->whole_machine || options->paused || options->duration_ns ||
        options->events.count || options->children || options->wall || options->heap ||
        options->python)
        return error_usage("-p, -a, -d, -e, --children, --wall, --heap, --python and --paused "
                           "are only for recording");
    return NULL;
}

struct error *options_parse(int argc, char **argv, struct options *options)
{
    *options = (struct options){.frequency = DEFAULT_FREQUENCY,
                                .stack_size = UNWIND_STACK_DEFAULT,
                                .save_limit = DEFAULT_SAVE_LIMIT,
                                .words = argv};
    struct cli cli = cli_start(OPTIONS, COUNT_OF(OPTIONS), argc, argv);
    for (;;) {
        int id;
        const char *value;
        TRY(cli_next(&cli, &id, &value));
        if (id == 'h' || id == OPTION_VERSION) {
            options->action = id == 'h' ? ACTION_HELP : ACTION_VERSION;
            return NULL;
        }
        if (id == CLI_END || id == CLI_WORD || id == CLI_DASHES) {
            int first = cli.next - (id == CLI_WORD);
            options->command = first < argc ? argv + first : NULL;
            return check(options);
        }
        TRY(set_option(options, id, value));
    }
}
