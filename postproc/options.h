/* tprof's command line, parsed once and then only read. Strings point into argv or the arena. */
#pragma once

#include <stdio.h>

#include "common/base/arena.h"
#include "common/base/vector.h"
#include "postproc/drive/drive.h"
#include "postproc/load/choice.h"
#include "postproc/render/settings.h"
#include "postproc/render/terminal.h"
#include "postproc/select/query.h"

enum action {
    ACTION_REPORT,
    ACTION_LOOKUP,
    ACTION_DUMP,
    ACTION_HELP,
    ACTION_VERSION,
};

enum names_choice {
    NAMES_AUTO,
    NAMES_SHORT,
    NAMES_FULL,
};

struct options {
    enum action action;
    string_vector inputs;  /* traces, snapshots and folders */
    const char *root;      /* -r */
    string_vector lookups; /* [MODULE:]ADDRESS, or "-" */

    bool records; /* "--", -x or --attach */
    struct drive_recording recording;
    struct drive_search search;

    bool is_interactive, is_live;
    const struct view *view;
    const struct format *format;
    const char *output; /* -o, or NULL */
    enum colour_choice colour;
    enum names_choice names;
    unsigned width; /* --width, or 0 */

    struct run_choice choice;
    bool since_is_day, until_is_day;
    struct query query;
    struct view_settings settings; /* with copies of what views need to know of the rest */

    string_vector remark_paths;
    string_vector metric_events; /* the events that --metric names */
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
