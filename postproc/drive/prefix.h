/*
 * Running shell scripts on another machine through a command prefix such as "ssh card0" or
 * "docker exec -i box", whatever that prefix does to its arguments and streams.
 */
#pragma once

#include "postproc/drive/scratch.h"

struct prefix {
    struct drive *drive;
    const char *text;    /* as the user typed it, for a local shell to split */
    unsigned parses;     /* how many shells read the arguments on their way: ssh 1, docker 0 */
    bool passes_input;   /* standard input arrives */
    bool merges_streams; /* standard error comes back inside standard output */
};

/* Finds out how the prefix behaves. One that cannot carry a trace is an error. */
struct error *prefix_open(struct drive *drive, const char *text, struct prefix *prefix) MUST_CHECK;

/* Appends the local command that runs `script` over there. It survives Ctrl-C. */
void prefix_command(const struct prefix *prefix, const char *script, string_vector *words);
/* Runs `script` over there. */
struct error *prefix_capture(const struct prefix *prefix, const char *script, struct bytes input,
                             struct captured *captured) MUST_CHECK;
/* The same, for a script that must succeed. */
struct error *prefix_run(const struct prefix *prefix, const char *script, struct bytes input)
    MUST_CHECK;

/*
 * A login script may print anything, so a script gives each answer on a line of its own that
 * starts with "tprof-KEY=". This returns the rest of that line, held by the drive, or NULL.
 */
const char *prefix_answer(const struct prefix *prefix, const struct captured *captured,
                          const char *key);

/* Copies a local file to `destination` over there. */
struct error *prefix_upload(const struct prefix *prefix, const char *source,
                            const char *destination) MUST_CHECK;

/* `word` as a script must spell it. The drive holds it. */
const char *prefix_quote(const struct prefix *prefix, const char *word);
