#include "postproc/select/metrics.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "common/base/text.h"

#define TYPED_MAX 1024
#define DEPTH_MAX 32
/* Its error is then about a fifth. */
#define SAMPLES_MIN 20
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static const char *const ready[] = {"cpi=cycles/instructions", "ipc=instructions/cycles",
                                    "cache-miss-rate=cache-misses/cache-references",
                                    "branch-miss-rate=branch-misses/branches"};

/* What perf also calls them. */
static const char *const synonyms[][2] = {
    {"cycles", "cpu-cycles"}, {"branches", "branch-instructions"}, {"page-faults", "faults"}};

struct parser {
    const char *typed, *at;
    const struct profile *profile;
    struct arena *arena;
    struct metric *metric;
    string_vector *events;
    VECTOR(struct metric_step) steps;
    unsigned depth;
};

static struct error *fault(const struct parser *parser, const char *what)
{
    int column = (int)(parser->at - parser->typed);
    return error_usage("--metric: %s at column %d: %.*s>>>%s", what, column + 1, column,
                       parser->typed, parser->at);
}

static char peek(struct parser *parser)
{
    while (isspace((unsigned char)*parser->at))
        parser->at++;
    return *parser->at;
}

static bool is_name(const char *name, const char *typed, size_t length)
{
    return strlen(name) == length && !strncasecmp(name, typed, length);
}

/* "cycles" stands for "cycles:u" where that is the only one. */
static uint32_t find_event(const struct profile *profile, const char *typed, size_t length)
{
    uint32_t found = PROFILE_NONE;
    size_t matches = 0;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const char *name = profile->events.items[i].name;
        AUTO_FREE char *plain = must_strndup(name, strcspn(name, ":"));
        bool is_like = is_name(plain, typed, length);
        if (is_name(name, typed, length))
            return i;
        for (size_t j = 0; j < 2 * COUNT_OF(synonyms); j++)
            is_like |= !strcmp(plain, synonyms[j / 2][j % 2]) &&
                       is_name(synonyms[j / 2][!(j % 2)], typed, length);
        found = is_like ? i : found;
        matches += is_like;
    }
    return matches == 1 ? found : PROFILE_NONE;
}

static struct error *refuse_event(const struct parser *parser, const char *name, size_t length)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "the trace has");
    vector_each (event, &parser->profile->events)
        buffer_printf(&text, " %s,", event->name);
    buffer_printf(&text, " and no event '%.*s'", (int)length, name);
    return fault(parser, buffer_text(&text));
}

/* A name may hold minus signs, so the longest that the profile has is taken. */
static struct error *parse_event(struct parser *parser)
{
    bool is_quoted = *parser->at == '"';
    const char *name = parser->at + is_quoted;
    size_t whole = is_quoted ? strcspn(name, "\"") : strspn(name, NAME_LETTERS ".:");
    while (!is_quoted && name[whole - 1] == '-')
        whole--;
    if (is_quoted && !name[whole])
        return fault(parser, "this quote is not closed");
    size_t length = whole;
    uint32_t event = parser->profile ? find_event(parser->profile, name, length) : 0;
    for (const char *minus;
         event == PROFILE_NONE && !is_quoted && (minus = memrchr(name, '-', length));)
        event = find_event(parser->profile, name, length = (size_t)(minus - name));
    if (event == PROFILE_NONE)
        return refuse_event(parser, name, whole);
    if (parser->events)
        vector_push(parser->events, arena_copy(parser->arena, name, length));
    vector_push(&parser->steps, (struct metric_step){'e', .event = event});
    parser->metric->events |= UINT64_C(1) << event;
    parser->at = name + length + is_quoted;
    return NULL;
}

static struct error *parse_operation(struct parser *parser, const char *operators);

static struct error *parse_operand(struct parser *parser)
{
    unsigned char next = (unsigned char)peek(parser);
    if (isalpha(next) || next == '_' || next == '"')
        return parse_event(parser);
    if (isdigit(next) || (next == '.' && isdigit((unsigned char)parser->at[1]))) {
        char *end;
        vector_push(&parser->steps, (struct metric_step){'#', strtod(parser->at, &end)});
        parser->at = end;
        return NULL;
    }
    if (next != '(' && next != '-')
        return fault(parser, "an event or a number is missing");
    if (++parser->depth > DEPTH_MAX)
        return fault(parser, "the expression is nested too deeply");
    parser->at++;
    TRY(next == '-' ? parse_operand(parser) : parse_operation(parser, "+-"));
    parser->depth--;
    if (next == '-')
        vector_push(&parser->steps, (struct metric_step){'~'});
    else if (peek(parser) != ')')
        return fault(parser, "an operator or a ')' is missing");
    parser->at += next == '(';
    return NULL;
}

static struct error *parse_operation(struct parser *parser, const char *operators)
{
    for (char symbol = 0;; parser->at++) {
        size_t first = parser->steps.count;
        TRY(*operators == '+' ? parse_operation(parser, "*/") : parse_operand(parser));
        for (size_t i = first; symbol == '/' && i < parser->steps.count; i++)
            if (parser->steps.items[i].symbol == 'e')
                parser->metric->divisors |= UINT64_C(1) << parser->steps.items[i].event;
        if (symbol)
            vector_push(&parser->steps, (struct metric_step){symbol});
        symbol = peek(parser);
        if (!symbol || !strchr(operators, symbol))
            return NULL;
    }
}

static const char *find_ready(const char *typed)
{
    struct bytes name = text_trim(text_bytes(typed));
    for (size_t i = 0; i < COUNT_OF(ready); i++) {
        size_t at = 0;
        while (at < name.size &&
               (name.data[at] == '_' ? '-' : tolower(name.data[at])) == ready[i][at] &&
               ready[i][at])
            at++;
        if (at == name.size && ready[i][at] == '=')
            return ready[i];
    }
    return NULL;
}

static struct error *parse(struct parser *parser)
{
    peek(parser);
    size_t length = strspn(parser->at, NAME_LETTERS);
    parser->metric->name = arena_copy(parser->arena, parser->at, length);
    parser->at += length;
    if (!length || peek(parser) != '=')
        return fault(parser, length ? "a '=' is missing" : "a name is missing");
    parser->at++;
    TRY(parse_operation(parser, "+-"));
    if (*parser->at)
        return fault(parser,
                     *parser->at == ')' ? "this ')' closes nothing" : "one of + - * / is missing");
    return parser->metric->events ? NULL
                                  : error_usage("--metric: '%s' uses no event", parser->typed);
}

struct error *metric_parse(const char *typed, const struct profile *profile, struct arena *arena,
                           struct metric *metric, string_vector *events)
{
    if (strlen(typed) > TYPED_MAX)
        return error_usage("--metric takes at most %d characters", TYPED_MAX);
    const char *text = strchr(typed, '=') ? typed : find_ready(typed);
    if (!text)
        return error_usage(
            "--metric takes NAME=EXPRESSION, or one of cpi, ipc, cache-miss-rate and "
            "branch-miss-rate; not '%s'",
            typed);
    struct parser parser = {text, text, profile, arena, metric, events};
    *metric = (struct metric){0};
    struct error *error = parse(&parser);
    metric->step_count = parser.steps.count;
    if (!error)
        metric->steps =
            arena_copy(arena, parser.steps.items, parser.steps.count * sizeof *metric->steps);
    vector_free(&parser.steps);
    return error;
}

static bool has_enough_samples(const struct metric *metric, const struct tally *tallies)
{
    uint64_t enough = 0;
    for (uint64_t left = metric->events; left; left &= left - 1)
        if (tallies[__builtin_ctzll(left)].samples >= SAMPLES_MIN)
            enough |= left & -left;
    return enough && !(metric->divisors & ~enough);
}

double metric_value(const struct metric *metric, const struct tally *tallies)
{
    /* Each level of nesting leaves at most a sum's and a product's left side. */
    double stack[2 * DEPTH_MAX + 4] = {0}, *top = stack;
    if (!has_enough_samples(metric, tallies))
        return NAN;
    for (size_t i = 0; i < metric->step_count; i++) {
        const struct metric_step *step = &metric->steps[i];
        char symbol = step->symbol;
        if (symbol == 'e' || symbol == '#') {
            *++top = symbol == '#' ? step->number : (double)tallies[step->event].weight;
        } else if (symbol == '~') {
            *top = -*top;
        } else if (top > stack) {
            double right = *top--;
            *top = symbol == '+'   ? *top + right
                   : symbol == '-' ? *top - right
                   : symbol == '*' ? *top * right
                   : right         ? *top / right
                                   : NAN;
        }
    }
    return isfinite(*top) ? *top : NAN;
}

void metric_append(struct buffer *out, double value)
{
    double size = fabs(value);
    if (!isnan(value))
        buffer_printf(out, size >= 100 && size < 1e9 ? "%.0f" : size ? "%#.3g" : "%g", value);
}
