#include "postproc/html/rows.h"

#include "formats/trc/wait.h"
#include "postproc/export/stacks.h"
#include "postproc/select/aggregate.h"
#include "postproc/select/parallel.h"
#include "postproc/views/runs.h"

#define ROWS_MAX 1500000
#define RANK_ROWS_MAX 300000
#define TICKS_MAX 20000
#define TICKS_MIN 100

void rows_free(struct rows *rows)
{
    vector_free(&rows->run);
    vector_free(&rows->base);
    vector_free(&rows->ranks);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    uint64_t track_a = map_pair(a->event, a->thread), track_b = map_pair(b->event, b->thread);
    if (track_a != track_b)
        return COMPARE(track_a, track_b);
    uint64_t place_a = map_pair(a->tick, a->stack), place_b = map_pair(b->tick, b->stack);
    return place_a != place_b ? COMPARE(place_a, place_b) : COMPARE(a->state, b->state);
}

static enum row_state state_of(const struct profile *profile, struct sample_owner owner)
{
    static const enum row_state states[TRC_REASONS] = {
        [TRC_REASON_OTHER] = ROW_ASLEEP, [TRC_REASON_SLEEP] = ROW_ASLEEP,
        [TRC_REASON_CHILD] = ROW_ASLEEP, [TRC_REASON_LOCK] = ROW_LOCK,
        [TRC_REASON_POLL] = ROW_PEER,    [TRC_REASON_PIPE] = ROW_PEER,
        [TRC_REASON_SOCKET] = ROW_PEER,  [TRC_REASON_DISK] = ROW_DISK,
        [TRC_REASON_FAULT] = ROW_DISK,   [TRC_REASON_PREEMPTED] = ROW_PREEMPTED,
    };
    const char *reason = profile_label(profile, owner.labels, TRC_LABEL_REASON);
    return reason ? states[trc_reason_named(reason)] : ROW_RUNNING;
}

static void sort_and_merge(row_vector *rows)
{
    size_t kept = 0;
    vector_sort(rows, compare_rows);
    vector_each (row, rows) {
        if (kept && !compare_rows(row, &rows->items[kept - 1]))
            tally_add(&rows->items[kept - 1].tally, row->tally);
        else
            rows->items[kept++] = *row;
    }
    rows->count = kept;
}

/* A tick is a power of ten, so that a range of them is a round argument for --time. */
static bool collect_timed(const struct catalog_side *side, struct rows *rows)
{
    const struct selection *selection = side->selection;
    const struct profile *profile = selection->profile;
    uint64_t last = stacks_elapsed(profile);
    vector_each (sample, &profile->samples)
        if (selection_has_sample(selection, sample))
            last = MAX_OF(last, stacks_sample_time(profile, sample));
    for (rows->tick = 1; last / rows->tick >= TICKS_MAX;)
        rows->tick *= 10;
    rows->ticks = last / rows->tick + 1;

    vector_each (sample, &profile->samples)
        if (selection_has_sample(selection, sample))
            vector_push(&rows->run, (struct row){sample->owner.event, sample->owner.thread,
                                                 stacks_sample_time(profile, sample) / rows->tick,
                                                 side->stacks[sample->stack], sample->tally,
                                                 state_of(profile, sample->owner)});
    sort_and_merge(&rows->run);
    while (rows->run.count > ROWS_MAX && rows->ticks / 10 >= TICKS_MIN) {
        rows->tick *= 10;
        rows->ticks = last / rows->tick + 1;
        vector_each (row, &rows->run)
            row->tick /= 10;
        sort_and_merge(&rows->run);
    }
    if (rows->run.count <= ROWS_MAX)
        return true;
    vector_free(&rows->run);
    rows->tick = rows->ticks = 0;
    return false;
}

static void collect_by_group(const struct catalog_side *side, bool threads, row_vector *rows)
{
    vector_each (group, &side->selection->groups) {
        enum row_state state = state_of(side->selection->profile, group->owner);
        struct tallies each = selection_tallies(side->selection, group);
        while (tallies_next(&each))
            vector_push(rows, (struct row){group->owner.event, threads ? group->owner.thread : 0, 0,
                                           side->stacks[each.stack], each.tally, state});
    }
    sort_and_merge(rows);
}

/* `own_events` has the side's index for each of the page's events; NULL when they are equal. */
static void collect_by_stack(const struct catalog_side *side, const uint32_t *own_events,
                             size_t event_count, row_vector *rows)
{
    const struct call_tree *tree = &side->selection->tree;
    for (uint32_t event = 0; event < event_count; event++) {
        uint32_t own = own_events ? own_events[event] : event;
        if (own == PROFILE_NONE)
            continue;
        for (size_t node = 1; node < tree->nodes.count; node++) {
            struct tally tally = call_tree_self(tree, node, own);
            if (tally.samples)
                vector_push(rows, (struct row){event, 0, 0,
                                               side->stacks[tree->nodes.items[node].stack], tally});
        }
    }
    sort_and_merge(rows);
}

struct ranked_function {
    double percent;
    uint32_t function;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked_function *a = left, *b = right;
    return a->percent != b->percent ? COMPARE(b->percent, a->percent)
                                    : COMPARE(a->function, b->function);
}

/* Which of the profile's functions are among the `wanted` heaviest. The caller frees it. */
static bool *find_heaviest(struct aggregate *counts, size_t wanted)
{
    const struct selection *selection = aggregate_selection(counts);
    size_t count = selection->profile->functions.count;
    AUTO_FREE struct ranked_function *ranked = must_calloc(count, sizeof *ranked);
    aggregate_count_all(counts);
    for (size_t i = 0; i < count; i++) {
        ranked[i].function = i;
        for (size_t event = 0; event < selection->profile->events.count; event++)
            ranked[i].percent += selection_percent(selection, event,
                                                   aggregate_self(counts, i)[event].weight +
                                                       aggregate_total(counts, i)[event].weight);
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    bool *heaviest = must_calloc(count, sizeof *heaviest);
    for (size_t i = 0; i < MIN_OF(wanted, count); i++)
        heaviest[ranked[i].function] = true;
    return heaviest;
}

static struct rank_row weigh_rank(const struct selection *selection, const u32_vector *groups,
                                  const struct parallel_place *parallel, uint32_t event,
                                  uint32_t rank)
{
    struct rank_row row = {event, rank, PROFILE_NONE};
    vector_each (index, groups) {
        const struct profile_group *group = &selection->groups.items[*index];
        struct tallies each = selection_tallies(selection, group);
        while (group->owner.event == event && tallies_next(&each)) {
            row.self += parallel && parallel[each.stack].role ? 0 : each.tally.weight;
            row.total += each.tally.weight;
        }
    }
    return row;
}

static void collect_ranks(const struct catalog *catalog, struct rows *rows)
{
    const struct selection *selection = catalog->run.selection;
    const struct profile *profile = selection->profile;
    bool by_run = selection->numbered_ranks < 2;
    size_t events = profile->events.count,
           count = by_run ? profile->runs.count : selection->numbered_ranks;
    AUTO_FREE uint32_t *order = runs_in_order(profile);
    AUTO(aggregate)
    struct aggregate *counts = aggregate_new(selection, aggregate_by_function, NULL);
    AUTO_FREE bool *kept = find_heaviest(counts, RANK_ROWS_MAX / count / events);
    AUTO_FREE struct parallel_place *parallel = parallel_find_places(selection->profile);
    AUTO_FREE u32_vector *groups = must_calloc(count, sizeof *groups);
    for (uint32_t i = 0; i < selection->groups.count; i++) {
        uint32_t thread = selection->groups.items[i].owner.thread;
        uint32_t rank = by_run ? profile_process_of(profile, thread)->run
                               : selection_rank_of(selection, thread);
        if (rank < count)
            vector_push(&groups[rank], i);
    }
    for (uint32_t rank = 0; rank < count; rank++) {
        u32_vector *own = &groups[by_run ? order[rank] : rank];
        aggregate_count_groups(counts, own->items, own->count);
        for (uint32_t event = 0; event < events; event++) {
            vector_push(&rows->ranks, weigh_rank(selection, own, parallel, event, rank));
            vector_each (row, aggregate_rows(counts))
                if (kept[*row] && aggregate_total(counts, *row)[event].weight)
                    vector_push(&rows->ranks,
                                (struct rank_row){event, rank, catalog->run.functions[*row],
                                                  aggregate_self(counts, *row)[event].weight,
                                                  aggregate_total(counts, *row)[event].weight});
        }
        vector_free(own);
    }
}

static bool has_merged_run(const struct profile *profile)
{
    vector_each (run, &profile->runs)
        if (run->facts.flags & TRC_RUN_MERGED)
            return true;
    return false;
}

void rows_collect(struct catalog *catalog, struct rows *rows)
{
    const struct selection *selection = catalog->run.selection;
    const struct profile *profile = selection->profile;
    if (catalog->comparison)
        collect_by_stack(&catalog->base, catalog->comparison->base_events, profile->events.count,
                         &rows->base);

    rows->has_threads = stacks_count_tallies(selection) <= ROWS_MAX;
    if (rows->has_threads && stacks_have_times(selection) && collect_timed(&catalog->run, rows))
        return;
    if (rows->has_threads || profile_event_of_kind(profile, EVENT_KIND_WAIT) != PROFILE_NONE)
        collect_by_group(&catalog->run, rows->has_threads, &rows->run);
    else
        collect_by_stack(&catalog->run, NULL, profile->events.count, &rows->run);
    if (!rows->has_threads && (selection->numbered_ranks > 1 || profile->runs.count > 1))
        collect_ranks(catalog, rows);
    if (rows->run.count && !(rows->has_threads && has_merged_run(profile)))
        warnings_add(selection->warnings,
                     "there are too many samples for the page to keep their %s; --time, --rank "
                     "or -P selects fewer",
                     rows->has_threads ? "times" : "times and threads");
}
