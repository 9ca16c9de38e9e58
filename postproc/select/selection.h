/*
 * What a query finds in a profile: the samples that pass its filters, their sums and their call
 * tree. Views and exports only read it. Any number of selections may share a profile.
 */
#pragma once

#include "postproc/profile/tallies.h"
#include "postproc/select/call_tree.h"
#include "postproc/select/metrics.h"
#include "postproc/select/query.h"

struct event_sums {
    struct tally total;   /* before --function and --module: what percentages are of */
    struct tally unnamed; /* samples whose own address has no name */
    uint64_t lost, throttled;
};

/* Seconds, over the selected runs as a whole. What is unknown is NAN. */
struct cpu_time {
    double used; /* the kernel's own count */
    double sampled;
    double usual_gap; /* a difference up to this means nothing */
};

/* A rank on a host; or, with TRC_NO_RANK, the processes of one run that have none. */
struct selected_rank {
    int32_t number;
    const char *host;
};

struct selection {
    const struct profile *profile; /* the one that was asked, or a variant of it */
    struct warnings *warnings;     /* borrowed; views may add to it */
    struct string_pool *texts;     /* keeps the texts that views make */

    struct event_sums events[PROFILE_EVENTS_MAX];
    uint32_t sort_event;
    struct metric metrics[METRICS_MAX];
    size_t metric_count;
    uint64_t stacks_taken, stacks_complete; /* samples of the runs that recorded stacks */
    uint64_t lost_records;
    struct cpu_time cpu;
    bool filtered_out; /* a filter matched nothing, and a warning says which */

    VECTOR(struct selected_rank) ranks; /* by number, and those without one last */
    size_t numbered_ranks;
    uint32_t *process_ranks; /* indexes into `ranks`; PROFILE_NONE for a process left out */
    bool *chosen_threads;    /* NULL without --thread */
    size_t sampled_processes, sampled_threads;

    /* By --function and --module. Each is NULL when neither was given. */
    bool *chosen_functions, *chosen_stacks;

    group_vector groups; /* their totals are before --function and --module */
    struct call_tree tree;

    struct query query;
    struct time_window window;
    struct profile *variant;
    struct string_pool text_storage;
    struct arena arena;
};

/*
 * Fails on an event that the profile lacks, and on a window for samples without times. The
 * profile, the warnings and what the query borrows must outlast the selection.
 */
struct error *selection_make(const struct profile *profile, const struct query *query,
                             struct warnings *warnings, struct selection **made) MUST_CHECK;
void selection_free(struct selection *selection);
DEFINE_AUTO(selection, selection_free)

/* Adds what the snapshots have complained of so far. Call it once the lookups are done. */
static inline void selection_collect_warnings(const struct selection *selection)
{
    profile_collect_warnings(selection->profile, selection->warnings);
}

bool selection_has_owner(const struct selection *selection, struct sample_owner owner);
/* Whether one of the profile's `samples` passes the filters. */
bool selection_has_sample(const struct selection *selection, const struct profile_sample *sample);

static inline bool selection_has_function(const struct selection *selection, uint32_t function)
{
    return !selection->chosen_functions || selection->chosen_functions[function];
}

static inline struct tallies selection_tallies(const struct selection *selection,
                                               const struct profile_group *group)
{
    return tallies_of(group, selection->chosen_stacks);
}

/* The sort event; or, in the place of `wall`, the clock if the trace has one. */
static inline uint32_t selection_cpu_or_sort_event(const struct selection *selection)
{
    uint32_t cpu = profile_event_of_kind(selection->profile, EVENT_KIND_CPU);
    bool is_wall = selection->profile->events.items[selection->sort_event].kind == EVENT_KIND_WALL;
    return is_wall && cpu != PROFILE_NONE ? cpu : selection->sort_event;
}

/* An index into `ranks`, or PROFILE_NONE. */
static inline uint32_t selection_rank_of(const struct selection *selection, uint32_t thread)
{
    return selection->process_ranks[selection->profile->threads.items[thread].process];
}

/* The weight as a percentage of the event's total. */
static inline double selection_percent(const struct selection *selection, size_t event,
                                       uint64_t weight)
{
    uint64_t total = selection->events[event].total.weight;
    return total ? 100.0 * (double)weight / (double)total : 0;
}
