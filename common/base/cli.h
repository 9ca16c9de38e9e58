/*
 * Command lines. One table gives a tool its parser, its --help and its suggestions for a mistyped
 * option. Short flags cluster, and a long option takes its value after '=' or as the next word.
 */
#pragma once

#include <stdio.h>

#include "common/base/error.h"

#define TPROF_VERSION "1.0.0"

/* A row with only `help` is a heading. */
struct cli_option {
    int id;           /* a letter, which is also the short flag, or CLI_FIRST_LONG and up */
    const char *name; /* the long name without dashes, or NULL */
    /* "FILE" takes a value, "[FILE]" the next word unless it starts with a dash, "[=N]" only that.
     */
    const char *value;
    const char *help;
};

static inline bool cli_value_is_joined(const struct cli_option *option)
{
    return option->value && option->value[0] == '[' && option->value[1] == '=';
}

enum {
    CLI_END = 0,
    CLI_WORD = 1,   /* an operand, in `value` */
    CLI_DASHES = 2, /* "--": what follows starts at argv[next] */
    CLI_FIRST_LONG = 256,
};

struct cli {
    const struct cli_option *options;
    size_t option_count;
    int argc;
    char **argv;
    int next;            /* the first word not yet read */
    const char *cluster; /* short flags not yet read */
};

struct cli cli_start(const struct cli_option *options, size_t count, int argc, char **argv);
/* The next option's id and value, or one of the constants above. */
struct error *cli_next(struct cli *cli, int *id, const char **value) MUST_CHECK;
void cli_print_options(const struct cli_option *options, size_t count, FILE *out);

/* Values. Each error is a usage error that names `option`. */
struct error *cli_integer(const char *option, const char *text, uint64_t min, uint64_t max,
                          uint64_t *value) MUST_CHECK;
struct error *cli_number(const char *option, const char *text, double min, double max,
                         double *value) MUST_CHECK;
struct error *cli_size(const char *option, const char *text, uint64_t *bytes) MUST_CHECK;
/* The index of `text` among `names`, in any letter case. */
struct error *cli_choice(const char *option, const char *text, const char *const *names,
                         size_t count, size_t *index) MUST_CHECK;
