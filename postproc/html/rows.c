#include "postproc/html/rows.h"

#include "postproc/export/stacks.h"
#include "postproc/select/selection.h"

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
    return COMPARE(map_pair(a->tick, a->stack), map_pair(b->tick, b->stack));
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
                                                 side->stacks[sample->stack], sample->tally});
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

static void collect_by_thread(const struct catalog_side *side, row_vector *rows)
{
    vector_each (group, &side->selection->groups) {
        struct tallies each = selection_tallies(side->selection, group);
        while (tallies_next(&each))
            vector_push(rows, (struct row){group->owner.event, group->owner.thread, 0,
                                           side->stacks[each.stack], each.tally});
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

static uint32_t own_function(const struct catalog_side *side, uint32_t stack)
{
    const struct profile_location *location = stacks_location(side->selection->profile, stack);
    return side->functions[profile_frames(side->selection->profile, location)->function];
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

/* Which of the page's functions are among the `wanted` heaviest. The caller frees it. */
static bool *find_heaviest(const struct catalog *catalog, size_t wanted)
{
    const struct selection *selection = catalog->run.selection;
    const struct call_tree *tree = &selection->tree;
    size_t count = catalog->functions.count;
    AUTO_FREE struct ranked_function *ranked = must_calloc(count, sizeof *ranked);
    for (size_t i = 0; i < count; i++)
        ranked[i].function = i;
    for (size_t node = 1; node < tree->nodes.count; node++)
        for (size_t event = 0; event < tree->events; event++)
            if (call_tree_self(tree, node, event).samples)
                ranked[own_function(&catalog->run, tree->nodes.items[node].stack)].percent +=
                    selection_percent(selection, event, call_tree_self(tree, node, event).weight);
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    bool *heaviest = must_calloc(count, sizeof *heaviest);
    for (size_t i = 0; i < MIN_OF(wanted, count); i++)
        heaviest[ranked[i].function] = true;
    return heaviest;
}

static void collect_ranks(const struct catalog *catalog, struct rows *rows)
{
    const struct selection *selection = catalog->run.selection;
    const struct profile *profile = selection->profile;
    AUTO_FREE bool *kept =
        find_heaviest(catalog, RANK_ROWS_MAX / selection->numbered_ranks / profile->events.count);
    AUTO_FREE uint32_t *function_of = must_calloc(profile->stacks.count, sizeof *function_of);
    for (size_t stack = PROFILE_STACK_FIRST; stack < profile->stacks.count; stack++) {
        uint32_t function = own_function(&catalog->run, stack);
        function_of[stack] = function != PROFILE_NONE && kept[function] ? function : PROFILE_NONE;
    }
    AUTO_MAP struct map index = {0};
    vector_each (group, &selection->groups) {
        uint32_t rank = selection_rank_of(selection, group->owner.thread);
        struct tallies each = selection_tallies(selection, group);
        while (rank < selection->numbered_ranks && tallies_next(&each)) {
            uint32_t function = function_of[each.stack];
            uint32_t at =
                map_intern(&index, map_pair(group->owner.event, rank), function, rows->ranks.count);
            if (at == rows->ranks.count)
                vector_push(&rows->ranks, (struct rank_row){group->owner.event, rank, function});
            rows->ranks.items[at].weight += each.tally.weight;
        }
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
    if (rows->has_threads) {
        collect_by_thread(&catalog->run, &rows->run);
    } else {
        collect_by_stack(&catalog->run, NULL, profile->events.count, &rows->run);
        if (selection->numbered_ranks > 1)
            collect_ranks(catalog, rows);
    }
    if (rows->run.count && !(rows->has_threads && has_merged_run(profile)))
        warnings_add(selection->warnings,
                     "there are too many samples for the page to keep their %s; --time, --rank "
                     "or -P selects fewer",
                     rows->has_threads ? "times" : "times and threads");
}
