/*
 * The samples that a page holds. So that no profile makes a page too large to open, they lose
 * detail as their number grows: first the timeline gets coarser, then it goes, then the threads.
 */
#pragma once

#include "postproc/html/catalog.h"

/* What a thread was doing, in the order of STATE_NAMES in script/states.js. */
enum row_state {
    ROW_RUNNING,
    ROW_PREEMPTED,
    ROW_LOCK,
    ROW_DISK,
    ROW_PEER,
    ROW_ASLEEP
};

struct row {
    uint32_t event, thread, tick;
    uint32_t stack; /* the page's */
    struct tally tally;
    enum row_state state;
};

/* In order of event, thread, tick, stack and state, with no two the same in all five. */
typedef VECTOR(struct row) row_vector;

/*
 * A rank's weights in one of the heaviest functions. With PROFILE_NONE, `total` is all its weight,
 * and `self` is the part outside MPI and OpenMP. Without ranks, the runs stand in, oldest first.
 */
struct rank_row {
    uint32_t event, rank, function;
    uint64_t self, total;
};

struct rows {
    row_vector run, base;
    uint64_t tick;  /* in microseconds; 0 when the rows have no times */
    uint32_t ticks; /* the length of the timeline */
    bool has_threads;
    VECTOR(struct rank_row) ranks; /* only without threads */
};

/* The catalog's stacks must be numbered. `rows` starts zeroed. Lost detail is a warning. */
void rows_collect(struct catalog *catalog, struct rows *rows);
void rows_free(struct rows *rows);
#define AUTO_ROWS CLEANUP(rows_free)
