/* The command line of gensyms. Strings point into argv or into the options' arena. */
#pragma once

#include <stdio.h>

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vector.h"

struct jit_option {
    const char *path;
    uint32_t pid; /* 0 for every process */
};

struct options {
    bool help, version;
    string_vector traces;
    u32_vector pids;
    string_vector binaries;
    string_vector kernel_files;
    bool running_kernel; /* -k with no file */
    bool only_named;     /* -s */
    string_vector search_directories;
    const char *sysroot; /* or NULL */
    VECTOR(struct jit_option) jits;
    const char *store; /* or NULL */
    bool debuginfod;
    double deadline; /* for the servers, in seconds */
    bool full, source, no_code, quiet;
    const char *output; /* or NULL */
    struct arena arena;
};

/* Whether the store is all that is written. */
static inline bool options_only_store(const struct options *options)
{
    return options->store && !options->traces.count && !options->output;
}

struct error *options_parse(int argc, char **argv, struct options *options) MUST_CHECK;
void options_free(struct options *options);
void options_print_help(FILE *out);
