/* tprof's options, as the parser and --help share them. Most need no more than their row. */
#pragma once

#include "common/base/cli.h"
#include "postproc/options.h"

/* What the parser does with an option. The first five write to the row's `field`. */
enum option_kind {
    OPTION_FLAG = 1,
    OPTION_TEXT,
    OPTION_LIST, /* it may be repeated */
    OPTION_RANGES,
    OPTION_NUMBER,
    OPTION_FOR_TOOLS, /* tcollect or gensyms gets it, and checks its value */
    OPTION_SECTION,
    OPTION_VIEW,
    OPTION_FORMAT,
    OPTION_CHOICE,
    OPTION_LIMIT,
    OPTION_FAIL_ABOVE,
    OPTION_TIME,
    OPTION_DATE,
    OPTION_TAG,
    OPTION_METRIC,
    OPTION_REASON,
    OPTION_SOURCE_MAP,
    OPTION_ACTION,
};

struct option_row {
    struct cli_option cli;
    enum option_kind kind;
    size_t field;               /* an offset in struct options */
    uint32_t min, max;          /* of a number */
    char separator;             /* of a list's items in one word, if any */
    const char *const *choices; /* for an enum from `min` on; NULL ends them */
    bool classic;               /* one of AIX's, which asks for the classic report */
    enum section section;
    enum action action;
    const char *for_collect, *for_gensyms;
};

/* For cli_start(); the caller frees it. Each option gets an id of its own. */
struct cli_option *option_table_for_cli(size_t *count) NEVER_NULL;
const struct option_row *option_table_row(int id) NEVER_NULL;
