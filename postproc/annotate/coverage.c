#include "postproc/annotate/coverage.h"

#include "postproc/annotate/listing.h"

struct candidate {
    uint32_t function;
    uint64_t own; /* self, with that of the functions inlined into it */
    uint64_t total;
    const char *name; /* to order by, or "" */
    bool wanted, holds;
};

/* For each function, and then the sorted pairs of a function and one inlined into it. */
struct survey {
    VECTOR(struct candidate) candidates;
    u64_vector inlined;
};

double coverage_limit(const struct view_settings *settings)
{
    if (settings->has_limit)
        return settings->limit;
    return settings->functions.count ? 0 : settings->wishes.code_limit;
}

static void row_of_holder(void *context, const struct profile *profile, uint32_t location,
                          u32_vector *rows)
{
    (void)context;
    vector_push(rows, location_holder(profile, location));
}

static void survey_location(const struct selection *selection, uint32_t index, uint64_t self,
                            enum coverage_unit unit, struct survey *survey)
{
    const struct profile *profile = selection->profile;
    const struct profile_location *location = &profile->locations.items[index];
    const struct profile_frame *frames = profile_frames(profile, location);
    struct candidate *holder = &survey->candidates.items[location_holder(profile, index)];
    holder->holds = true;
    bool chosen = false;
    for (uint32_t i = location->frame_count; i-- > 0;) {
        struct candidate *it =
            unit == COVER_HOLDERS ? holder : &survey->candidates.items[frames[i].function];
        chosen |= selection_has_function(selection, frames[i].function);
        it->wanted |= chosen;
        if (unit == COVER_HOLDERS)
            continue;
        if (frames[i].function != holder->function)
            it->own += self;
        if (i)
            vector_push(&survey->inlined, map_pair(frames[i].function, frames[i - 1].function));
    }
    holder->own += self;
}

static void take_survey(const struct selection *selection, enum coverage_unit unit,
                        struct survey *survey)
{
    AUTO(aggregate) struct aggregate *locations = location_aggregate(selection);
    AUTO(aggregate)
    struct aggregate *functions = aggregate_new(
        selection, unit == COVER_HOLDERS ? row_of_holder : aggregate_by_function, NULL);
    aggregate_count_all(functions);
    for (uint32_t i = 0; i < selection->profile->functions.count; i++)
        vector_push(&survey->candidates,
                    (struct candidate){
                        i, .total = aggregate_total(functions, i)[selection->sort_event].weight});
    vector_each (index, aggregate_rows(locations))
        survey_location(selection, *index,
                        aggregate_self(locations, *index)[selection->sort_event].weight, unit,
                        survey);
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    int order = strcmp(left->name, right->name);
    if (order)
        return order;
    if (left->own != right->own)
        return COMPARE(right->own, left->own);
    if (left->holds != right->holds)
        return COMPARE(right->holds, left->holds);
    if (left->total != right->total)
        return COMPARE(right->total, left->total);
    return COMPARE(left->function, right->function);
}

/* Renumbers the pairs by rank, so that a function's hottest inlined bodies come first. */
static void rank_pairs(struct survey *survey)
{
    AUTO_FREE uint32_t *rank = must_calloc(survey->candidates.count, sizeof *rank);
    vector_each (candidate, &survey->candidates)
        rank[candidate->function] = candidate - survey->candidates.items;
    vector_each (pair, &survey->inlined)
        *pair = map_pair(rank[*pair >> 32], rank[(uint32_t)*pair]);
    u64_vector_sort_unique(&survey->inlined);
}

static void add_with_inlined(struct survey *survey, uint32_t first, u32_vector *functions)
{
    const u64_vector *pairs = &survey->inlined;
    AUTO_VECTOR u32_vector pending = {0};
    vector_push(&pending, first);
    while (pending.count) {
        uint32_t rank = pending.items[--pending.count];
        struct candidate *candidate = &survey->candidates.items[rank];
        if (!candidate->wanted)
            continue;
        candidate->wanted = false;
        vector_push(functions, candidate->function);
        for (size_t at = u64_count_at_most(pairs->items, pairs->count, map_pair(rank, UINT32_MAX));
             at && pairs->items[at - 1] >> 32 == rank; at--)
            vector_push(&pending, (uint32_t)pairs->items[at - 1]);
    }
}

void coverage_choose(const struct selection *selection, const struct view_settings *settings,
                     enum coverage_unit unit, u32_vector *functions)
{
    struct survey survey = {0};
    take_survey(selection, unit, &survey);
    vector_each (candidate, &survey.candidates)
        if (selection_percent(selection, selection->sort_event, candidate->total) <
            coverage_limit(settings))
            candidate->wanted = false;
    vector_each (candidate, &survey.candidates) {
        candidate->name = settings->order == ORDER_NAME
                              ? selection->profile->functions.items[candidate->function].label
                              : "";
        candidate->own = settings->order == ORDER_TOTAL ? candidate->total : candidate->own;
    }
    vector_sort(&survey.candidates, compare_candidates);
    rank_pairs(&survey);
    for (uint32_t rank = 0; rank < survey.candidates.count; rank++)
        add_with_inlined(&survey, rank, functions);
    vector_free(&survey.candidates);
    vector_free(&survey.inlined);
}

void coverage_keep_top(const struct view_settings *settings, u32_vector *functions)
{
    if (settings->top)
        functions->count = MIN_OF(functions->count, settings->top);
}

void coverage_explain_none(const struct profile *profile, const struct view_settings *settings,
                           const u32_vector *functions, struct table *table)
{
    if (!functions->count && profile->locations.count && coverage_limit(settings) > 0)
        table_note(table, "No function reaches the limit of %g%%, which -l sets.",
                   coverage_limit(settings));
}
