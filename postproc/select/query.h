/* A question to a profile. Everything is borrowed, and a zeroed query takes all as it is. */
#pragma once

#include "postproc/profile/ranges.h"
#include "postproc/profile/variant.h"

/* An empty list keeps everything. */
struct filters {
    /* These choose the samples, and percentages are of what they keep. */
    string_vector commands;   /* -p */
    range_vector pids;        /* -P */
    range_vector ranks;       /* --rank */
    string_vector threads;    /* --thread */
    struct trc_labels labels; /* a sample must have each */
    /* Another window than the profile's own needs a profile that `has_times`. */
    struct time_window window;
    const char *time; /* the window as typed, for messages */
    /* These keep the stacks that pass through a match, and percentages stay those of the whole. */
    string_vector functions, modules;
};

struct query {
    struct filters filters;
    const char *sort_event; /* as typed, or NULL for the first */
    struct naming naming;
    const struct sample_moves *skid; /* or NULL */
    string_vector metrics;           /* as typed */
    string_vector under;  /* stacks start at these functions, and the others are left out */
    bool own_code;        /* what is not the user's code is charged to its caller */
    string_vector folded; /* and so is what these patterns match */
};

/* As the options that ask for them; `quoted` for a shell. */
void query_append_filters(const struct query *query, bool quoted, struct buffer *out);
