/* What to load. Everything is borrowed. */
#pragma once

#include "postproc/load/choice.h"

enum profile_times {
    TIMES_NONE,
    TIMES_ALL, /* `samples` lists every sample, beside the tallies */
    /*
     * For merging. Samples with generated frames are in `samples` and not in the tallies, weights
     * are not scaled, no snapshot is read, and symbols, functions and frames stay empty.
     */
    TIMES_GENERATED,
};

struct profile_request {
    const string_vector *inputs;     /* traces, snapshots and folders of them */
    const string_vector *snapshots;  /* further snapshots, or NULL */
    const char *store;               /* or NULL */
    const struct run_choice *choice; /* or NULL */
    enum profile_times times;
    size_t samples_limit; /* with more than this, unless it is 0, `samples` stays empty */
    bool by_cpu;
    bool pages;        /* keep the pages of generated code, and tell rewritten code apart */
    bool files;        /* keep the attached files */
    bool temporary;    /* the traces will be gone afterwards, so no fix may name them */
    bool modules_only; /* for --lookup: no trace is needed, and every layer's module is listed */
    unsigned workers;  /* 0 for one on each core */
    /* Those of the first query, which then needs no second naming and no list of samples. */
    struct naming naming;
    struct time_window window;
};
