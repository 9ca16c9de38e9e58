/* tprof's command line, parsed once and then only read. Strings point into argv or the arena. */
#pragma once

#include <stdio.h>

#include "common/base/arena.h"
#include "common/base/vector.h"
#include "postproc/drive/drive.h"

enum action {
    ACTION_REPORT,
    ACTION_LOOKUP,
    ACTION_DUMP,
    ACTION_HELP,
    ACTION_VERSION,
};

enum view_id {
    VIEW_SUMMARY,
    VIEW_PROCESSES,
    VIEW_THREADS,
    VIEW_CPUS,
    VIEW_RANKS,
    VIEW_MODULES,
    VIEW_FUNCTIONS,
    VIEW_LINES,
    VIEW_SOURCE,
    VIEW_LOOPS,
    VIEW_ADDRESSES,
    VIEW_ASM,
    VIEW_UNRESOLVED,
    VIEW_CALLERS,
    VIEW_TREE,
    VIEW_COUNT,
};

enum format_id {
    FORMAT_TEXT,
    FORMAT_TSV,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_EMACS,
    /* From here on a format is made from the whole profile, not from a view's rows. */
    FORMAT_HTML,
    FORMAT_FOLDED,
    FORMAT_PPROF,
    FORMAT_CALLGRIND,
    FORMAT_FIREFOX,
    FORMAT_TRC,
    FORMAT_COUNT,
};

/* The parts of the classic report. */
enum section {
    SECTION_USER = 1,   /* -u */
    SECTION_SHARED = 2, /* -s */
    SECTION_KERNEL = 4, /* -k */
    SECTION_KMOD = 8,   /* -e */
    SECTION_ALL = 15,
};

enum colour_choice {
    COLOUR_AUTO,
    COLOUR_ALWAYS,
    COLOUR_NEVER,
};

struct number_range {
    uint64_t first, last;
};
typedef VECTOR(struct number_range) range_vector;

/* An empty list keeps everything. */
struct filters {
    /* These choose the samples, and percentages are of what they keep. */
    string_vector commands; /* -p */
    range_vector pids;      /* -P */
    range_vector ranks;     /* --rank */
    const char *time;       /* --time as typed, or NULL */
    uint64_t from, until;   /* microseconds from each run's start; `until` is left out */
    /* These keep the stacks that pass through a match, and percentages stay those of the whole. */
    string_vector functions, modules;
};

struct source_map {
    const char *from, *to;
};

struct options {
    enum action action;
    string_vector inputs;  /* traces, snapshots and folders */
    const char *root;      /* -r */
    string_vector lookups; /* [MODULE:]ADDRESS, or "-" */

    bool records; /* "--", -x or --attach */
    struct drive_recording recording;
    struct drive_search search;

    enum view_id view; /* without --view: functions with --base, lines for emacs, else summary */
    enum format_id format;
    const char *output; /* -o, or NULL */
    enum colour_choice colour;
    unsigned width; /* --width, or 0 */

    struct filters filters;
    unsigned sections;
    bool per_thread;        /* -t */
    bool ticks;             /* -z */
    size_t top;             /* or 0 for every row */
    bool has_limit;         /* -l was given */
    double limit;           /* percent; 0 without -l */
    const char *sort_event; /* as typed; the profile has its index */
    bool no_inline, no_demangle, inverted, skid;

    string_vector source_directories; /* -M, split at colons */
    VECTOR(struct source_map) source_maps;
    unsigned context_lines; /* --context: source lines around each hot one */

    string_vector base_inputs;
    bool has_fail_above;
    double fail_above; /* percent */

    struct arena arena;
};

/* What an empty command line gives. */
struct options options_default(void);
/* `options` starts as options_default(). Every error is a usage error. */
struct error *options_parse(int argc, char **argv, struct options *options) MUST_CHECK;
void options_free(struct options *options);
#define AUTO_OPTIONS CLEANUP(options_free)
void options_print_help(FILE *out);

const char *view_name(enum view_id view);
const char *format_name(enum format_id format);
