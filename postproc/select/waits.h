/* A selection's waits, by the user's function, the reason and the object. */
#pragma once

#include "formats/trc/wait.h"
#include "postproc/select/selection.h"

struct wait_row {
    uint32_t function; /* the innermost of the user's own, or failing that of user code */
    enum trc_reason reason;
    const char *call, *object; /* or NULL */
    bool is_idle;              /* the thread had nothing to do */
    struct tally time;
    uint64_t count, longest; /* nanoseconds; both are 0 when no such wait ended */
    uint32_t holder;         /* the function that had the mutex, or PROFILE_NONE */
    uint32_t stack;          /* the heaviest */
};

struct wait_summary {
    VECTOR(struct wait_row) rows;    /* heaviest first, and the idle ones after the others */
    uint64_t by_reason[TRC_REASONS]; /* weights, but for idleness */
    uint64_t idle;
    size_t busy_threads, idle_threads;
};

/* Empty unless the profile has waits. The selection holds its strings. */
struct wait_summary waits_summarise(const struct selection *selection);
static inline void wait_summary_free(struct wait_summary *summary)
{
    vector_free(&summary->rows);
}
#define AUTO_WAIT_SUMMARY CLEANUP(wait_summary_free)
