#include "common/base/cli.h"

#include <inttypes.h>
#include <strings.h>

#include "common/base/text.h"

enum {
    HELP_COLUMN = 28,
    HELP_WIDTH = 80
};

struct cli cli_start(const struct cli_option *options, size_t count, int argc, char **argv)
{
    return (struct cli){
        .options = options, .option_count = count, .argc = argc, .argv = argv, .next = 1};
}

static bool has_short_flag(const struct cli_option *option)
{
    return option->id > CLI_DASHES && option->id < CLI_FIRST_LONG;
}

static const struct cli_option *find_long(const struct cli *cli, const char *name)
{
    for (size_t i = 0; i < cli->option_count; i++)
        if (text_equal(cli->options[i].name, name))
            return &cli->options[i];
    return NULL;
}

static struct error *unknown_long(const struct cli *cli, const char *name)
{
    AUTO_VECTOR string_vector names = {0};
    for (size_t i = 0; i < cli->option_count; i++)
        vector_push(&names, cli->options[i].name);
    const char *nearest = text_nearest(name, names.items, names.count);
    if (nearest)
        return error_usage("unknown option --%s; did you mean --%s?", name, nearest);
    return error_usage("unknown option --%s", name);
}

/* False when a value is needed and there is none. */
static bool take_next_word(struct cli *cli, const struct cli_option *option, const char **value)
{
    bool optional = option->value[0] == '[';
    if (cli->next < cli->argc && !(optional && cli->argv[cli->next][0] == '-'))
        *value = cli->argv[cli->next++];
    return *value || optional;
}

static struct error *next_long(struct cli *cli, const char *word, int *id, const char **value)
{
    const char *equals = strchrnul(word, '=');
    AUTO_FREE char *name = must_strndup(word, (size_t)(equals - word));
    const struct cli_option *option = find_long(cli, name);
    if (!option)
        return unknown_long(cli, name);
    *id = option->id;
    if (!option->value)
        return *equals ? error_usage("--%s takes no value", name) : NULL;
    if (*equals)
        *value = equals + 1;
    else if (!cli_value_is_joined(option) && !take_next_word(cli, option, value))
        return error_usage("--%s needs %s", name, option->value);
    return NULL;
}

static struct error *next_short(struct cli *cli, int *id, const char **value)
{
    unsigned char letter = (unsigned char)*cli->cluster++;
    const struct cli_option *option = NULL;
    for (size_t i = 0; i < cli->option_count && !option; i++)
        if (has_short_flag(&cli->options[i]) && cli->options[i].id == letter)
            option = &cli->options[i];
    const char *word = cli->argv[cli->next - 1];
    if (!option && find_long(cli, word + 1))
        return error_usage("unknown option %s; did you mean -%s?", word, word);
    if (!option)
        return error_usage("unknown option -%c", letter);
    *id = option->id;
    /* An optional value is never attached, so that -ks is two flags. */
    if (!option->value || (option->value[0] == '[' && *cli->cluster))
        return NULL;
    if (*cli->cluster)
        *value = TAKE(cli->cluster);
    else if (!take_next_word(cli, option, value))
        return error_usage("-%c needs %s", letter, option->value);
    return NULL;
}

struct error *cli_next(struct cli *cli, int *id, const char **value)
{
    *id = CLI_END;
    *value = NULL;
    if (cli->cluster && *cli->cluster)
        return next_short(cli, id, value);
    if (cli->next >= cli->argc)
        return NULL;
    const char *word = cli->argv[cli->next++];
    if (word[0] != '-' || !word[1]) {
        *id = CLI_WORD;
        *value = word;
        return NULL;
    }
    if (word[1] != '-') {
        cli->cluster = word + 1;
        return next_short(cli, id, value);
    }
    if (word[2])
        return next_long(cli, word + 2, id, value);
    *id = CLI_DASHES;
    return NULL;
}

static void print_wrapped(const char *text, int column, FILE *out)
{
    for (struct bytes rest = text_bytes(text); rest.size;) {
        struct bytes word = text_take_word(&rest);
        bool first = word.data == (const uint8_t *)text;
        if (first ? column > HELP_COLUMN - 2 : column + 1 + (int)word.size > HELP_WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", MAX_OF(HELP_COLUMN - column, 1), "", (int)word.size,
                          (const char *)word.data);
    }
    fputc('\n', out);
}

void cli_print_options(const struct cli_option *options, size_t count, FILE *out)
{
    for (const struct cli_option *option = options; option < options + count; option++) {
        if (!option->help)
            continue;
        if (!option->id) {
            fprintf(out, "\n%s\n", option->help);
            continue;
        }
        int column = fprintf(out, "  ");
        if (has_short_flag(option))
            column += fprintf(out, "-%c%s", option->id, option->name ? ", " : "");
        if (option->name)
            column += fprintf(out, "--%s", option->name);
        if (option->value)
            column += fprintf(out, cli_value_is_joined(option) ? "%s" : " %s", option->value);
        print_wrapped(option->help, column, out);
    }
}

struct error *cli_integer(const char *option, const char *text, uint64_t min, uint64_t max,
                          uint64_t *value)
{
    if (text_parse_decimal(text_bytes(text), value) && *value >= min && *value <= max)
        return NULL;
    return error_usage("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option,
                       min, max, text);
}

struct error *cli_number(const char *option, const char *text, double min, double max,
                         double *value)
{
    if (text_parse_double(text, value) && *value >= min && *value <= max)
        return NULL;
    return error_usage("%s takes a number from %g to %g, not '%s'", option, min, max, text);
}

struct error *cli_size(const char *option, const char *text, uint64_t *bytes)
{
    if (text_parse_size(text, bytes))
        return NULL;
    return error_usage("%s takes a size such as 4096, 64k or 10M, not '%s'", option, text);
}

struct error *cli_choice(const char *option, const char *text, const char *const *names,
                         size_t count, size_t *index)
{
    AUTO_BUFFER struct buffer list = {0};
    for (size_t i = 0; i < count; i++) {
        if (!names[i])
            continue;
        if (!strcasecmp(names[i], text)) {
            *index = i;
            return NULL;
        }
        buffer_printf(&list, "%s%s", list.size ? ", " : "", names[i]);
    }
    const char *nearest = text_nearest(text, names, count);
    if (nearest)
        return error_usage("unknown %s '%s'; did you mean '%s'?", option, text, nearest);
    return error_usage("unknown %s '%s'; the choices are %s", option, text, buffer_text(&list));
}
