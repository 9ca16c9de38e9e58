/* The overview's sections about OpenMP and MPI, whose waiting looks like work. */
#include "postproc/overview/overview.h"
#include "postproc/profile/sort.h"
#include "postproc/render/grid.h"

#define REGION_ROWS 2
#define CALLS_SHOWN 3
#define RANKS_LISTED 4
/* Percent. */
#define WORTH_A_LINE 3

static double share_of(const struct overview *overview, uint64_t weight)
{
    return selection_percent(overview->to->selection, overview->to->selection->sort_event, weight);
}

static void append_part(struct buffer *text, double percent, const char *what)
{
    if (percent >= 1)
        buffer_printf(text, "%s%.0f%% %s", text->size ? ", " : "", percent, what);
}

void overview_print_openmp(const struct overview *overview)
{
    const struct rendering *to = overview->to;
    const struct regions *regions = &overview->regions;
    AUTO_BUFFER struct buffer text = {0};
    append_part(&text, share_of(overview, regions->spinning - regions->for_work),
                to->selection->profile->has_stacks ? "waiting at barriers"
                                                   : "waiting at barriers or for work");
    append_part(&text, share_of(overview, regions->for_work),
                "waiting for work while one thread runs serial code");
    append_part(&text, share_of(overview, regions->locks), "in locks and critical sections");
    append_part(&text, share_of(overview, regions->overhead), "handing out work");
    if (text.size &&
        share_of(overview, regions->spinning + regions->locks + regions->overhead) >= WORTH_A_LINE)
        print_line(to, STYLE_PLAIN, "CPU time in OpenMP itself: %s.", buffer_text(&text));
    for (size_t i = 0; i < MIN_OF(regions->all.count, REGION_ROWS); i++) {
        const struct region *region = &regions->all.items[i];
        if (region_is_uneven(region) && share_of(overview, region->waiting) >= WORTH_A_LINE)
            print_line(to, STYLE_WARM,
                       "Uneven: in %s the busiest of %zu threads does %.0f%% more than the mean.",
                       to->selection->profile->functions.items[region->function].label,
                       region->threads, region_imbalance(region));
    }
}

static void append_calls(const struct overview *overview, const uint64_t *by_call,
                         struct buffer *text)
{
    const struct profile *profile = overview->to->selection->profile;
    AUTO_VECTOR VECTOR(struct sort_item) calls = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++)
        if (share_of(overview, by_call[i]) >= 1)
            vector_push(&calls, (struct sort_item){~by_call[i], i});
    sort_items(calls.items, calls.count);
    for (size_t i = 0; i < MIN_OF(calls.count, CALLS_SHOWN); i++) {
        const char *name = profile->functions.items[calls.items[i].value].label;
        buffer_printf(text, "%s%s %.0f%%", i ? ", " : ": ", name + (*name == 'P' || *name == 'p'),
                      share_of(overview, ~calls.items[i].key));
    }
}

struct rank_time {
    uint64_t all, in_mpi;
};

static double percent_in_mpi(struct rank_time time)
{
    return time.all ? 100.0 * (double)time.in_mpi / (double)time.all : 0;
}

static void append_ranks(const struct selection *selection, const struct rank_time *ranks,
                         struct buffer *text)
{
    size_t count = selection->numbered_ranks, least = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = percent_in_mpi(ranks[i]) < percent_in_mpi(ranks[least]) ? i : least;
        most = percent_in_mpi(ranks[i]) > percent_in_mpi(ranks[most]) ? i : most;
        if (count > 1 && count <= RANKS_LISTED)
            buffer_printf(text, "%s%.0f%% of rank %d", i ? ", " : ". That is ",
                          percent_in_mpi(ranks[i]), selection->ranks.items[i].number);
    }
    if (count > RANKS_LISTED)
        buffer_printf(text, ". That is from %.0f%% of rank %d to %.0f%% of rank %d",
                      percent_in_mpi(ranks[least]), selection->ranks.items[least].number,
                      percent_in_mpi(ranks[most]), selection->ranks.items[most].number);
}

void overview_print_mpi(const struct overview *overview)
{
    const struct selection *selection = overview->to->selection;
    AUTO_FREE struct parallel_place *places = parallel_find_places(selection->profile);
    if (!places)
        return;
    AUTO_FREE uint64_t *by_call = must_calloc(selection->profile->functions.count, sizeof *by_call);
    AUTO_FREE struct rank_time *ranks = must_calloc(selection->ranks.count, sizeof *ranks);
    uint64_t sum = 0;
    vector_each (group, &selection->groups) {
        struct rank_time *rank = &ranks[selection_rank_of(selection, group->owner.thread)];
        for (struct tallies each = selection_tallies(selection, group);
             group->owner.event == selection->sort_event && tallies_next(&each);) {
            struct parallel_place place = places[each.stack];
            uint64_t weight = place.role == PARALLEL_MPI ? each.tally.weight : 0;
            *rank = (struct rank_time){rank->all + each.tally.weight, rank->in_mpi + weight};
            sum += weight;
            if (place.call != PROFILE_NONE)
                by_call[place.call] += weight;
        }
    }
    AUTO_BUFFER struct buffer text = {0};
    if (selection->profile->has_stacks)
        append_calls(overview, by_call, &text);
    append_ranks(selection, ranks, &text);
    if (share_of(overview, sum) >= 1)
        print_line(overview->to, STYLE_PLAIN, "In MPI calls for %.0f%%%s.", share_of(overview, sum),
                   buffer_text(&text));
}
