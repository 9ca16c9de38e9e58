#include "postproc/options.h"

#include <strings.h>
#include <unistd.h>

#include "common/base/input_file.h"
#include "common/base/text.h"
#include "formats/syms/store.h"
#include "formats/trc/tags.h"
#include "formats/trc/wait.h"
#include "postproc/dates.h"
#include "postproc/option_checks.h"
#include "postproc/option_table.h"
#include "postproc/outputs.h"

#define CONTEXT_LINES 3
#define SECONDS_MAX 1e12

struct options options_default(void)
{
    return (struct options){
        .query.filters.window.until = UINT64_MAX,
        .settings = {.sections = SECTION_ALL, .context_lines = CONTEXT_LINES},
    };
}

void options_free(struct options *options)
{
    vector_free(&options->inputs);
    vector_free(&options->lookups);
    vector_free(&options->recording.collect);
    vector_free(&options->recording.gensyms);
    vector_free(&options->search.directories);
    vector_free(&options->search.jit_files);
    vector_free(&options->search.gensyms);
    vector_free(&options->query.filters.commands);
    vector_free(&options->query.filters.pids);
    vector_free(&options->query.filters.ranks);
    vector_free(&options->query.filters.functions);
    vector_free(&options->query.filters.modules);
    vector_free(&options->query.filters.threads);
    vector_free(&options->query.under);
    vector_free(&options->query.folded);
    vector_free(&options->settings.source_directories);
    vector_free(&options->settings.source_maps);
    vector_free(&options->base_inputs);
    vector_free(&options->remark_paths);
    vector_free(&options->metric_events);
    vector_free(&options->query.metrics);
    vector_free(&options->choice.tags);
    arena_free(&options->arena);
}

/* What was typed, as against what holds by default. */
struct parser {
    struct options *options;
    struct cli cli;
    unsigned sections;
    bool classic;
    const char *recording_option; /* the first that means something only when recording */
};

static struct bytes trimmed(const char *text, size_t size)
{
    return text_trim((struct bytes){(const uint8_t *)text, size});
}

static struct error *parse_ranges(struct options *options, const char *option, const char *list,
                                  range_vector *ranges)
{
    AUTO_VECTOR string_vector parts = {0};
    text_split(list, ',', &options->arena, &parts);
    bool valid = parts.count;
    vector_each (part, &parts) {
        size_t length = strcspn(*part, "-");
        const char *last = (*part)[length] ? *part + length + 1 : *part;
        struct number_range range = {0};
        valid = valid && text_parse_decimal(trimmed(*part, length), &range.first) &&
                text_parse_decimal(trimmed(last, strlen(last)), &range.last) &&
                range.first <= range.last;
        vector_push(ranges, range);
    }
    return valid ? NULL
                 : error_usage("%s takes numbers such as 3 or 0,4-7, not '%s'", option, list);
}

/* Seconds, or a number with s, ms or us. Empty text leaves *time alone. */
static bool parse_moment(const char *text, size_t size, uint64_t *time)
{
    static const struct {
        const char *name;
        double microseconds;
    } units[] = {{"ms", 1e3}, {"us", 1}, {"s", 1e6}, {"", 1e6}};
    struct bytes word = trimmed(text, size);
    AUTO_FREE char *number = must_strndup((const char *)word.data, word.size);
    size_t unit = 0;
    while (!text_ends_with(number, units[unit].name))
        unit++;
    number[strlen(number) - strlen(units[unit].name)] = '\0';
    double value;
    if (!word.size)
        return true;
    if (!text_parse_double(number, &value) || !(value >= 0 && value <= SECONDS_MAX))
        return false;
    *time = (uint64_t)(value * units[unit].microseconds + 0.5);
    return true;
}

static struct error *parse_time(struct filters *filters, const char *text)
{
    const char *comma = strchr(text, ',');
    filters->time = text;
    filters->window = (struct time_window){true, 0, UINT64_MAX};
    if (!comma || !parse_moment(text, (size_t)(comma - text), &filters->window.from) ||
        !parse_moment(comma + 1, strlen(comma + 1), &filters->window.until))
        return error_usage("--time takes FROM,TO in seconds from the start, such as 1.5,3 or 2, "
                           "not '%s'",
                           text);
    return filters->window.from < filters->window.until
               ? NULL
               : error_usage("--time %s does not end after it starts", text);
}

static struct error *parse_percent(const char *option, const char *text, double max, double *value)
{
    AUTO_FREE char *number = must_strndup(text, strlen(text) - text_ends_with(text, "%"));
    return cli_number(option, number, 0, max, value);
}

static struct error *parse_source_map(struct options *options, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text)
        return error_usage("--source-map takes OLD=NEW, not '%s'", text);
    vector_push(&options->settings.source_maps,
                (struct source_map){arena_copy(&options->arena, text, (size_t)(equals - text)),
                                    equals + 1});
    return NULL;
}

static void hand_on(struct parser *parser, const struct option_row *row, const char *name,
                    const char *value)
{
    struct options *options = parser->options;
    if (!parser->recording_option && !row->for_gensyms)
        parser->recording_option = name;
    if (row->for_collect)
        vector_push(&options->recording.collect, row->for_collect);
    if (value && cli_value_is_joined(&row->cli))
        *vector_last(&options->recording.collect) =
            arena_format(&options->arena, "%s=%s", row->for_collect, value);
    else if (value)
        vector_push(&options->recording.collect, value);
    if (row->for_gensyms) {
        vector_push(&options->recording.gensyms, row->for_gensyms);
        vector_push(&options->search.gensyms, row->for_gensyms);
    }
}

/* After --lookup, a word that is no file but ends like an address is one more address. */
static void take_word(struct options *options, const char *word)
{
    const char *last = word + strlen(word);
    while (last > word && !strchr(":+", last[-1]))
        last--;
    uint64_t address;
    if (options->lookups.count && text_parse_hex(text_bytes(last), &address) && access(word, F_OK))
        vector_push(&options->lookups, word);
    else
        vector_push(&options->inputs, word);
}

static struct error *take_option(struct parser *parser, const struct option_row *row,
                                 const char *value)
{
    struct options *options = parser->options;
    const char *name = row->cli.id < CLI_FIRST_LONG
                           ? arena_format(&options->arena, "-%c", row->cli.id)
                           : arena_format(&options->arena, "--%s", row->cli.name);
    void *field = (char *)options + row->field;
    size_t index = 0;
    uint64_t number = 0;
    parser->classic |= row->classic;
    switch (row->kind) {
    case OPTION_FLAG:
        *(bool *)field = true;
        break;
    case OPTION_TEXT:
        *(const char **)field = value;
        break;
    case OPTION_LIST:
        if (row->separator)
            text_split(value, row->separator, &options->arena, field);
        else
            vector_push((string_vector *)field, value);
        break;
    case OPTION_RANGES:
        return parse_ranges(options, name, value, field);
    case OPTION_NUMBER:
        TRY(cli_integer(name, value, row->min, row->max, &number));
        *(unsigned *)field = (unsigned)number;
        break;
    case OPTION_FOR_TOOLS:
        hand_on(parser, row, name, value);
        break;
    case OPTION_SECTION:
        parser->sections |= row->section;
        break;
    case OPTION_VIEW:
        return view_find(value, &options->view);
    case OPTION_FORMAT:
        return format_find(value, &options->format);
    case OPTION_CHOICE:
        while (row->choices[number])
            number++;
        TRY(cli_choice(name, value, row->choices, (size_t)number, &index));
        *(unsigned *)field = row->min + (unsigned)index;
        break;
    case OPTION_LIMIT:
        options->settings.has_limit = true;
        return parse_percent(name, value, 100, &options->settings.limit);
    case OPTION_FAIL_ABOVE:
        options->has_fail_above = true;
        return parse_percent(name, value, 1e6, &options->fail_above);
    case OPTION_TIME:
        return parse_time(&options->query.filters, value);
    case OPTION_DATE:
        return dates_parse(name, value, field,
                           field == &options->choice.since ? &options->since_is_day
                                                           : &options->until_is_day);
    case OPTION_METRIC:
        vector_push(&options->query.metrics, value);
        return metric_parse(value, NULL, &options->arena, &(struct metric){0},
                            &options->metric_events);
    case OPTION_TAG:
        return trc_tags_add(&options->choice.tags, value, &options->arena);
    case OPTION_REASON:
        TRY(cli_choice(name, value, trc_reason_names, TRC_REASONS, &index));
        options->query.filters.labels = (struct trc_labels){
            arena_copy(&options->arena,
                       &(struct trc_label){TRC_LABEL_REASON, trc_reason_names[index]},
                       sizeof(struct trc_label)),
            1};
        break;
    case OPTION_SOURCE_MAP:
        return parse_source_map(options, value);
    case OPTION_ACTION:
        options->action = row->action;
        break;
    }
    return NULL;
}

static struct error *take_command(struct parser *parser)
{
    struct cli *cli = &parser->cli;
    struct drive_recording *recording = &parser->options->recording;
    if (cli->next < cli->argc && !strcmp(cli->argv[cli->next], "--"))
        cli->next++;
    if (cli->next == cli->argc)
        return error_usage("%s needs a command after it", recording->whole_machine ? "-x" : "'--'");
    recording->command = cli->argv + cli->next;
    return NULL;
}

static struct error *read_words(struct parser *parser)
{
    struct options *options = parser->options;
    for (;;) {
        int id;
        const char *value;
        TRY(cli_next(&parser->cli, &id, &value));
        if (id == CLI_WORD)
            take_word(options, value);
        else if (id != CLI_END && id != CLI_DASHES)
            TRY(take_option(parser, option_table_row(id), value));
        if (id == CLI_END || options->action == ACTION_HELP || options->action == ACTION_VERSION)
            return NULL;
        bool in_cluster = parser->cli.cluster && *parser->cli.cluster;
        if (id == CLI_DASHES || (options->recording.whole_machine && !in_cluster))
            return take_command(parser);
    }
}

static const char *describe_filters(const struct query *query, struct arena *arena)
{
    AUTO_BUFFER struct buffer text = {0};
    query_append_filters(query, false, &text);
    return arena_string(arena, buffer_text(&text));
}

static bool goes_to_terminal(const struct options *options)
{
    if (options->is_interactive)
        return true;
    bool to_root = options->recording.whole_machine ||
                   (options->root && !options->recording.command && !options->recording.attach);
    return (options->output ? !strcmp(options->output, "-") : !to_root) && isatty(STDOUT_FILENO);
}

static const char *quote_words(char *const *words, char *const *end, struct arena *arena)
{
    AUTO_BUFFER struct buffer text = {0};
    for (; words < end; words++) {
        if (!strcmp(*words, "--view") && words + 1 < end && !strcasecmp(words[1], "overview")) {
            words++;
            continue;
        }
        buffer_put_u8(&text, ' ');
        text_append_shell_word(&text, *words);
    }
    return arena_string(arena, buffer_text(&text));
}

/* More options can go where the command to record starts, and later ones win. */
static void describe_command(struct options *options, int argc, char **argv)
{
    char *const *tail = options->recording.command ? options->recording.command : argv + argc;
    while (options->recording.command && tail > argv + 1 &&
           (tail == options->recording.command || !strcmp(tail[-1], "-x") ||
            !strcmp(tail[-1], "--execute")))
        tail--;
    options->settings.command_head =
        arena_format(&options->arena, "tprof%s", quote_words(argv + 1, tail, &options->arena));
    options->settings.command_tail = quote_words(tail, argv + argc, &options->arena);
    options->settings.records = options->records;
    options->recording.typed_head = options->settings.command_head;
    options->recording.typed_tail = options->settings.command_tail;
}

static void complete_settings(struct options *options)
{
    const struct filters *filters = &options->query.filters;
    struct view_settings *settings = &options->settings;
    settings->wishes = options->format->wishes;
    settings->per_process = filters->commands.count || filters->pids.count;
    settings->functions = filters->functions;
    settings->filters = describe_filters(&options->query, &options->arena);
    settings->from = filters->window.from;
    settings->until = filters->window.until;
    bool is_narrow = options->format->traits & FORMAT_NARROW ||
                     (settings->wishes.laid_out && (options->width || goes_to_terminal(options)));
    options->query.naming.short_labels = options->names ? options->names == NAMES_SHORT : is_narrow;
    settings->event_was_chosen = options->query.sort_event;
}

static const struct format *default_format(const char *output)
{
    const char *ending = output ? strrchr(output, '.') : NULL;
    for (const struct format *format = all_formats; ending && format->name; format++)
        if (format->traits & FORMAT_BY_ENDING && !strcasecmp(ending + 1, format->name))
            return format;
    return all_formats;
}

static const char *default_view(const struct parser *parser)
{
    const struct options *options = parser->options;
    if (options->base_inputs.count || options->is_interactive)
        return "functions";
    if (options->remark_paths.count)
        return "loops";
    if (options->format->wishes.openable)
        return "lines";
    if (options->settings.inverted)
        return "tree";
    if (options->query.metrics.count)
        return "functions";
    bool is_read = options->format->wishes.laid_out && goes_to_terminal(options);
    return is_read && !parser->classic ? "overview" : "summary";
}

static void complete_recording(struct options *options)
{
    struct drive_recording *recording = &options->recording;
    recording->root = options->root;
    recording->store = options->search.store;
    vector_each (tag, &options->choice.tags) {
        vector_push(&recording->collect, "--tag");
        vector_push(&recording->collect, *tag);
    }
    options->choice.tags.count = 0;
    bool has_events = false;
    vector_each (word, &recording->collect)
        has_events |=
            !strcmp(*word, "-e") || !strcmp(*word, "--wall") || text_starts_with(*word, "--heap");
    for (size_t i = 0; !has_events && i < options->metric_events.count; i++) {
        vector_push(&recording->collect, "-e");
        vector_push(&recording->collect, options->metric_events.items[i]);
    }
    if (recording->rotate && options->output &&
        (text_ends_with(options->output, "/") || input_is_directory(options->output))) {
        recording->folder = options->output;
        recording->keep = true;
        options->output = "-";
    }
    recording->stdout_is_taken =
        !options->format->wishes.laid_out &&
        (options->output ? !strcmp(options->output, "-") : !recording->whole_machine);
}

static void apply_defaults(struct parser *parser)
{
    struct options *options = parser->options;
    if (parser->sections)
        options->settings.sections = parser->sections;
    if (options->lookups.count && options->action == ACTION_REPORT)
        options->action = ACTION_LOOKUP;
    if (options->root && text_ends_with(options->root, ".trc"))
        options->root =
            arena_copy(&options->arena, options->root, strlen(options->root) - strlen(".trc"));
    options->records = options->recording.command || options->recording.attach;
    /* A store that nothing has been put in yet has no names, which the report will say. */
    const char *store = store_of_environment();
    if (!options->search.store && store &&
        (options->records || drive_search_wanted(&options->search) || access(store, F_OK) == 0))
        options->search.store = store;
    if (options->since_is_day && options->until_is_day &&
        options->choice.since == options->choice.until)
        options->choice.until += DATES_DAY;
    if (options->records)
        complete_recording(options);
    if (options->root && !options->records)
        vector_push(&options->inputs, arena_format(&options->arena, "%s.trc", options->root));
}

struct error *options_parse(int argc, char **argv, struct options *options)
{
    size_t count;
    AUTO_FREE struct cli_option *table = option_table_for_cli(&count);
    struct parser parser = {options, cli_start(table, count, argc, argv)};
    TRY(read_words(&parser));
    if (options->action == ACTION_HELP || options->action == ACTION_VERSION)
        return NULL;
    options->is_interactive |= options->is_live;
    if (!options->format)
        options->format = default_format(options->output);
    if (!options->view)
        TRY(view_find(default_view(&parser), &options->view));
    apply_defaults(&parser);
    complete_settings(options);
    describe_command(options, argc, argv);
    return options_check(options, parser.recording_option);
}
