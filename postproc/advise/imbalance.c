/* Findings about ranks and threads that get unequal shares of the same work. */
#include <math.h>

#include "postproc/advise/findings.h"
#include "postproc/profile/own_code.h"
#include "postproc/select/regions.h"

/* Percent of the time. */
#define WORTH_CHANGING 10
/* The busiest against the mean, and in standard deviations of its count. */
#define UNEVEN_RATIO 1.2
#define UNEVEN_DEVIATIONS 4
/* A thread that is busy for less of the run does not decide when it ends. */
#define BUSY_SHARE 0.25

/* A rank or a thread, without its time in MPI and OpenMP. */
struct lane {
    struct tally work, heaviest_tally;
    uint32_t heaviest; /* of the user's functions */
};

/* The lanes that do the same work. */
struct team {
    struct tally sum, most;
    size_t count;
    uint32_t busiest;
};

static void team_add(struct team *team, uint32_t lane, struct tally work)
{
    tally_add(&team->sum, work);
    team->count++;
    if (work.weight > team->most.weight) {
        team->most = work;
        team->busiest = lane;
    }
}

static struct lane *weigh_lanes(const struct findings *findings,
                                const struct parallel_place *places, bool by_rank)
{
    const struct selection *selection = findings->selection;
    const struct profile *profile = selection->profile;
    struct lane *lanes =
        must_calloc((by_rank ? selection->ranks.count : profile->threads.count) + 1, sizeof *lanes);
    AUTO_FREE uint32_t *own = own_code_of_stacks(profile);
    AUTO_FREE struct tally *sums = must_calloc(profile->functions.count + 1, sizeof *sums);
    AUTO_FREE uint32_t *summed_for = must_calloc(profile->functions.count + 1, sizeof *summed_for);
    vector_each (group, &selection->groups) {
        uint32_t index =
            by_rank ? selection_rank_of(selection, group->owner.thread) : group->owner.thread;
        struct lane *lane = &lanes[index];
        for (struct tallies each = selection_tallies(selection, group);
             group->owner.event == findings->event && tallies_next(&each);) {
            uint32_t function = own[each.stack];
            if (places && places[each.stack].role)
                continue;
            tally_add(&lane->work, each.tally);
            if (function == PROFILE_NONE)
                continue;
            if (summed_for[function] != index)
                sums[function] = (struct tally){0};
            summed_for[function] = index;
            tally_add(&sums[function], each.tally);
            if (sums[function].weight > lane->heaviest_tally.weight) {
                lane->heaviest = function;
                lane->heaviest_tally = sums[function];
            }
        }
    }
    return lanes;
}

/* At stake is the part of the team's time that would go if all ended together. */
static bool is_uneven(const struct findings *findings, const struct team *team,
                      struct finding *finding)
{
    double mean = (double)team->sum.weight / (double)MAX_OF(team->count, 1);
    double ratio = mean ? (double)team->most.weight / mean : 0, saved = ratio ? 1 - 1 / ratio : 0;
    if (ratio < UNEVEN_RATIO || saved * sqrt((double)team->most.samples) < UNEVEN_DEVIATIONS)
        return false;
    struct tally stake = {(uint64_t)(saved * (double)team->sum.samples),
                          (uint64_t)(saved * (double)team->sum.weight)};
    *finding = finding_at(findings, "imbalance", stake, finding->function);
    finding->evidence = findings_text(findings, "does %.0f%% more work than the mean of the %zu",
                                      100 * (ratio - 1), team->count);
    return findings_matter(findings, stake, WORTH_CHANGING);
}

static uint32_t heaviest_of(const struct lane *lane)
{
    return lane->heaviest_tally.samples ? lane->heaviest : PROFILE_NONE;
}

static void find_among_ranks(struct findings *findings, const struct parallel_place *places)
{
    const struct selection *selection = findings->selection;
    AUTO_FREE struct lane *lanes = weigh_lanes(findings, places, true);
    struct team team = {0};
    for (uint32_t i = 0; i < selection->numbered_ranks; i++)
        team_add(&team, i, lanes[i].work);
    struct finding finding = {.function = heaviest_of(&lanes[team.busiest])};
    if (!is_uneven(findings, &team, &finding))
        return;
    finding.headline = "uneven work over ranks";
    finding.evidence = findings_text(findings, "Outside MPI, rank %d %s ranks.",
                                     selection->ranks.items[team.busiest].number, finding.evidence);
    finding.remedy = "Divide the work by its cost rather than by its count; --view functions shows "
                     "which function differs.";
    vector_push(&findings->all, finding);
}

/* Threads of one process with the same hottest function are taken to share one job. */
static void find_among_threads(struct findings *findings, const struct parallel_place *places)
{
    const struct profile *profile = findings->selection->profile;
    AUTO_FREE struct lane *lanes = weigh_lanes(findings, places, false);
    AUTO_VECTOR VECTOR(struct team) teams = {0};
    AUTO_MAP struct map indexes = {0};
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        if (!lanes[i].heaviest_tally.samples)
            continue;
        uint32_t team = map_intern(&indexes, profile->threads.items[i].process, lanes[i].heaviest,
                                   (uint32_t)teams.count);
        vector_resize(&teams, MAX_OF(teams.count, (size_t)team + 1));
        team_add(&teams.items[team], i, lanes[i].work);
    }
    vector_each (team, &teams) {
        const struct profile_run *run = profile_run_of(profile, team->busiest);
        struct finding finding = {.function = lanes[team->busiest].heaviest};
        bool is_timed = profile->events.items[findings->event].unit == EVENT_UNIT_NANOSECONDS;
        if ((is_timed && (double)team->most.weight / 1000 <
                             BUSY_SHARE * (double)(run->end_time - run->facts.start_time)) ||
            !is_uneven(findings, team, &finding))
            continue;
        finding.headline = "uneven work over threads";
        finding.evidence =
            findings_text(findings, "Thread %u %s threads that mostly run this function.",
                          profile->threads.items[team->busiest].tid, finding.evidence);
        finding.remedy =
            "Hand the work out in smaller pieces, from a queue that all the threads share.";
        vector_push(&findings->all, finding);
    }
}

/* Returns whether the program has parallel regions. */
static bool find_in_openmp(struct findings *findings)
{
    struct selection subject = *findings->selection;
    subject.sort_event = findings->event;
    AUTO_REGIONS struct regions regions = regions_find(&subject);
    struct tally total = subject.events[findings->event].total;
    double period = (double)total.weight / (double)MAX_OF(total.samples, 1);
    uint64_t explained = 0;
    vector_each (region, &regions.all) {
        uint64_t weight = MIN_OF(region->waiting, total.weight);
        struct tally stake = {weight ? (uint64_t)((double)weight / period) : 0, weight};
        if (!region_is_uneven(region) || !findings_matter(findings, stake, WORTH_CHANGING))
            continue;
        struct finding finding = finding_at(findings, "imbalance", stake, region->function);
        finding.headline = "an uneven parallel region";
        finding.evidence = findings_text(
            findings, "The busiest of %zu threads does %.0f%% more than the mean in this region.",
            region->threads, region_imbalance(region));
        finding.is_of_openmp = true;
        finding.remedy = "Use schedule(dynamic) or schedule(guided).";
        vector_push(&findings->all, finding);
        explained += weight;
    }
    uint64_t weight =
        MAX_OF(regions.for_work, regions.spinning - MIN_OF(regions.spinning, explained));
    struct tally stake = {weight ? (uint64_t)((double)weight / period) : 0, weight};
    if (findings_matter(findings, stake, WORTH_CHANGING)) {
        struct finding finding = finding_at(findings, "spinning", stake, PROFILE_NONE);
        finding.headline = "OpenMP threads that spin";
        finding.evidence = findings_text(
            findings, "%.0f%% of the time is OpenMP's threads waiting for work or for each other.",
            finding.percent);
        finding.is_of_openmp = true;
        finding.remedy = "Move serial code into the parallel regions, or use fewer threads; "
                         "OMP_WAIT_POLICY=passive only frees the CPUs.";
        vector_push(&findings->all, finding);
    }
    return regions.all.count;
}

void find_imbalance(struct findings *findings)
{
    const struct selection *selection = findings->selection;
    AUTO_FREE struct parallel_place *places = parallel_find_places(selection->profile);
    if (selection->numbered_ranks > 1)
        find_among_ranks(findings, places);
    if (!find_in_openmp(findings) && selection->sampled_threads > selection->sampled_processes)
        find_among_threads(findings, places);
}
