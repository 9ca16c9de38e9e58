/*
 * What a front end asks of a view, a renderer or an export. They read this, and know neither the
 * command line nor the format. All of it is borrowed from the front end.
 */
#pragma once

#include "common/base/vector.h"

/* The parts of the classic report. */
enum section {
    SECTION_USER = 1,   /* -u */
    SECTION_SHARED = 2, /* -s */
    SECTION_KERNEL = 4, /* -k */
    SECTION_KMOD = 8,   /* -e */
    SECTION_ALL = 15,
};

struct source_map {
    const char *from, *to;
};

/* What the reader of a table wants of its rows. A zeroed one takes them all, as recorded. */
struct row_wishes {
    double branch_limit; /* percent; for a tree, when neither -l nor --top is given */
    double code_limit;   /* for views of code, when neither -l nor --function is given */
    bool laid_out;       /* the view's printer will show it, with the columns that have no key */
    bool openable;       /* only rows with a file and a line, and the file's path as it is here */
};

enum row_order {
    ORDER_OF_VIEW,
    ORDER_SELF,
    ORDER_TOTAL,
    ORDER_NAME,
};

struct view_settings {
    struct row_wishes wishes;
    unsigned top;         /* or 0 for every row */
    bool has_limit;       /* -l was given */
    double limit;         /* percent; 0 without -l */
    enum row_order order; /* --sort */
    unsigned sections;
    bool per_process; /* -p, -P */
    bool per_thread;  /* -t */
    bool ticks;       /* -z */
    bool inverted;

    string_vector source_directories; /* -M, split at colons */
    VECTOR(struct source_map) source_maps;
    const struct remarks *remarks; /* or NULL */
    unsigned context_lines;        /* source lines around each hot one */

    /* How the samples were chosen. */
    string_vector functions; /* --function */
    const char *filters;     /* all of them, in words for the reader */
    uint64_t from, until;    /* --time, in microseconds */
    bool event_was_chosen;   /* --sort-event */
    bool skid;

    /* The command as typed, in two parts, so that a view can suggest it with more options. */
    const char *command_head, *command_tail;
    bool records; /* and it records anew */
};
