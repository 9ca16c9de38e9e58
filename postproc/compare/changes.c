#include "postproc/compare/changes.h"

#include <math.h>

#include "postproc/views/rows.h"

struct counting {
    const struct comparison *comparison;
    const struct view_settings *settings;
    enum compare_by by;
    enum side side;
    struct changes *changes;
};

static const struct matches *matches_of(const struct counting *counting)
{
    const struct matching *matching = &counting->comparison->matching;
    return counting->by == COMPARE_MODULES ? &matching->modules : &matching->functions;
}

static uint32_t pair_of(const struct counting *counting, enum side side, uint32_t function)
{
    const struct profile *profile = counting->comparison->selections[side]->profile;
    return matches_of(counting)
        ->pair_of[side][counting->by == COMPARE_MODULES ? profile->functions.items[function].module
                                                        : function];
}

static void rows_of(void *context, const struct profile *profile, uint32_t index, u32_vector *rows)
{
    const struct counting *counting = context;
    const struct profile_location *location = &profile->locations.items[index];
    for (uint32_t i = 0; i < location->frame_count; i++)
        vector_push(
            rows, pair_of(counting, counting->side, profile_frames(profile, location)[i].function));
}

static void measure_repetition(struct counting *counting, const u32_vector *groups, uint32_t event)
{
    struct changes *changes = counting->changes;
    struct aggregate *counts = changes->counts[counting->side];
    aggregate_count_groups(counts, groups->items, groups->count);
    vector_each (row, aggregate_rows(counts)) {
        const struct tally *tallies = counting->by == COMPARE_CALLS ? aggregate_total(counts, *row)
                                                                    : aggregate_self(counts, *row);
        measure_add(&changes->rows.items[*row].measures[counting->side],
                    (double)tallies[event].weight);
    }
    double total = 0;
    vector_each (index, groups) {
        const struct profile_group *group =
            &counting->comparison->selections[counting->side]->groups.items[*index];
        total += group->owner.event == event ? (double)group->total.weight : 0;
    }
    measure_add(&changes->total.measures[counting->side], total);
}

static void measure_side(struct counting *counting, uint32_t event)
{
    enum side side = counting->side;
    struct changes *changes = counting->changes;
    const struct selection *selection = counting->comparison->selections[side];
    const struct repetitions *repetitions = &counting->comparison->repetitions[side];
    bool by_edge = counting->by == COMPARE_CALLS;
    changes->edges.renumber = matches_of(counting)->pair_of[side];
    changes->counts[side] = by_edge ? edges_aggregate(selection, &changes->edges)
                                    : aggregate_new(selection, rows_of, counting);
    vector_resize(&changes->rows,
                  by_edge ? changes->edges.list.count : matches_of(counting)->pairs.count);
    for (size_t i = 0; i < repetitions->count; i++)
        measure_repetition(counting, &repetitions->groups[i], event);
    aggregate_count_all(changes->counts[side]);
    struct tally total = selection->events[event].total;
    changes->experiment.repetitions[side] = repetitions->count;
    changes->experiment.sample_weight[side] = fmax(1, (double)total.weight / (double)total.samples);
}

static int compare_changes(const void *left, const void *right, void *context)
{
    const struct change *rows = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(fabs(rows[b].delta), fabs(rows[a].delta));
    if (!order)
        order = COMPARE(rows[b].means[SIDE_NEW], rows[a].means[SIDE_NEW]);
    return order ? order : COMPARE(a, b);
}

/* For each pair, whether either side's entry passes the filters. The caller frees it. */
static bool *find_shown(const struct counting *counting)
{
    bool *shown = must_calloc(matches_of(counting)->pairs.count, sizeof *shown);
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        const struct selection *selection = counting->comparison->selections[side];
        for (uint32_t i = 0; i < selection->profile->functions.count; i++)
            shown[pair_of(counting, side, i)] |=
                rows_show_function(selection, counting->settings, i);
    }
    return shown;
}

static void order_rows(const struct counting *counting)
{
    struct changes *changes = counting->changes;
    AUTO_FREE bool *shown = find_shown(counting);
    AUTO_FREE bool *seen = must_calloc(changes->rows.count, sizeof *seen);
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        vector_each (row, aggregate_rows(changes->counts[side])) {
            struct edge ends = counting->by == COMPARE_CALLS ? changes->edges.list.items[*row]
                                                             : (struct edge){*row, *row};
            if (!seen[*row] &&
                (shown[ends.callee] || (edge_has_caller(ends) && shown[ends.caller])))
                vector_push(&changes->order, *row);
            seen[*row] = true;
        }
    }
    if (changes->order.count)
        qsort_r(changes->order.items, changes->order.count, sizeof(uint32_t), compare_changes,
                changes->rows.items);
}

struct changes changes_of(const struct comparison *comparison, const struct view_settings *settings,
                          enum compare_by by, uint32_t sort_event)
{
    const struct profile_event *event =
        &comparison->selections[SIDE_NEW]->profile->events.items[sort_event];
    struct changes changes = {.unit = unit_of(event)};
    changes.unit_name = changes.unit->title ? changes.unit->shown_name : event->name;
    struct counting counting = {comparison, settings, by, SIDE_NEW, &changes};
    measure_side(&counting, sort_event);
    counting.side = SIDE_BASE;
    measure_side(&counting, comparison->base_events[sort_event]);
    changes_judge(&changes.experiment, &changes.total, changes.rows.items, changes.rows.count);
    order_rows(&counting);
    return changes;
}

void changes_free(struct changes *changes)
{
    vector_free(&changes->rows);
    vector_free(&changes->order);
    edges_free(&changes->edges);
    for (enum side side = SIDE_NEW; side < SIDES; side++)
        aggregate_free(changes->counts[side]);
}

struct subject changes_function(const struct comparison *comparison, uint32_t pair,
                                struct arena *arena)
{
    const struct match *match = &comparison->matching.functions.pairs.items[pair];
    const struct profile *profile = comparison->selections[match_side(match)]->profile;
    const struct profile_function *function =
        &profile->functions.items[match->index[match_side(match)]];
    const char *module = profile->modules.items[function->module].name;
    const char *joint = comparison->matching.joint_names.items[pair];
    const char *name = joint ? joint : function->name;
    const char *label = name ? name : arena_format(arena, "[unnamed code in %s]", module);
    return (struct subject){name, label, module, function->path, function->symbol == PROFILE_NONE};
}
