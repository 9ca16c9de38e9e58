#include "postproc/compare/flaws.h"

#include <inttypes.h>
#include <math.h>

#include "common/base/text.h"
#include "formats/trc/fact_keys.h"
#include "postproc/profile/facts.h"
#include "postproc/profile/ranges.h"

/* Percent. Smaller gaps between the kernel's count and the samples come and go. */
#define GAP_NOTICED 5
#define SHELL_SIGNAL_BASE 128
#define SIGNAL_KILL 9

static const char *const side_names[SIDES] = {
    [SIDE_NEW] = "the new side", [SIDE_BASE] = "the base"};

/* By Linux's usual numbers, since the trace may be another machine's. NULL for any other. */
static const char *crash_name(uint64_t status)
{
    static const char *const names[] = {
        [4] = "SIGILL",  [5] = "SIGTRAP",  [6] = "SIGABRT",  [7] = "SIGBUS",   [8] = "SIGFPE",
        [9] = "SIGKILL", [11] = "SIGSEGV", [24] = "SIGXCPU", [25] = "SIGXFSZ", [31] = "SIGSYS"};
    uint64_t signal = status - SHELL_SIGNAL_BASE;
    return signal < COUNT_OF(names) ? names[signal] : NULL;
}

static bool is_chosen(const struct selection *selection, const struct profile_run *run)
{
    return run->facts.rank < 0 || ranges_hold(&selection->query.filters.ranks, run->facts.rank);
}

static const char *name_of(const struct profile_run *run, struct arena *arena)
{
    const char *file = run->origin ? run->file : "this recording";
    return run->facts.rank < 0 ? file : arena_format(arena, "%s (rank %d)", file, run->facts.rank);
}

/* Equal endings give equal words. NULL when the trace does not say. */
static const char *describe_ending(const struct profile_run *run, struct arena *arena)
{
    const char *ending = facts_of_run(run, FACT_ENDING), *status = facts_of_run(run, FACT_EXIT);
    const char *signal = facts_of_run(run, FACT_SIGNAL);
    if (text_equal(ending, ENDING_DURATION))
        return "was still running when -d ended the recording";
    if (text_equal(ending, ENDING_REQUEST))
        return "was still running when the recording was stopped";
    if (!text_equal(ending, ENDING_EXIT))
        return NULL;
    const char *left = facts_of_run(run, FACT_OUTLIVED) ? " and left children running" : "";
    if (signal)
        return arena_format(arena, "was ended by signal %s%s", signal, left);
    return status ? arena_format(arena, "exited with status %s%s", status, left)
                  : arena_format(arena, "ended%s", left);
}

/* A shell reports its child's crash in the same way. */
static void find_crashes(const struct selection *selection, struct arena *arena,
                         string_vector *flaws)
{
    vector_each (run, &selection->profile->runs) {
        uint64_t status;
        if (is_chosen(selection, run) && facts_number(facts_of_run(run, FACT_EXIT), &status) &&
            crash_name(status))
            vector_push(flaws,
                        arena_format(arena, "the command of %s crashed (%s, status %" PRIu64 ")",
                                     name_of(run, arena), crash_name(status), status));
    }
}

/* Harnesses kill their helpers at will, so SIGKILL counts only for the command. */
static const char *crash_of(const struct profile *profile, const struct profile_process *process)
{
    uint64_t signal;
    return facts_number(facts_of_process(profile, process, FACT_SIGNAL), &signal) &&
                   signal != SIGNAL_KILL
               ? crash_name(SHELL_SIGNAL_BASE + signal)
               : NULL;
}

/* A script may hide a crash. Where the base's processes crash too, that is what it tests. */
static void find_crashed_child(const struct comparison *comparison, struct arena *arena,
                               string_vector *flaws)
{
    const struct selection *selection = comparison->selections[SIDE_NEW];
    const struct profile *profile = selection->profile;
    const struct profile *base = comparison->selections[SIDE_BASE]->profile;
    AUTO_STRING_POOL struct string_pool expected = {0};
    vector_each (process, &base->processes)
        if (crash_of(base, process))
            string_pool_add(&expected, process->facts.command);
    vector_each (process, &profile->processes) {
        const struct profile_run *run = &profile->runs.items[process->run];
        if (!crash_of(profile, process) || !is_chosen(selection, run) ||
            string_pool_find(&expected, process->facts.command))
            continue;
        vector_push(flaws, arena_format(arena, "%s (pid %" PRIu32 ") crashed in %s (%s)",
                                        process->facts.command, process->facts.pid,
                                        name_of(run, arena), crash_of(profile, process)));
        return;
    }
}

/* Every run of a rank, on either side, must end as its first run in the base did. */
static void find_other_endings(const struct comparison *comparison, struct arena *arena,
                               string_vector *flaws)
{
    const struct profile *base = comparison->selections[SIDE_BASE]->profile;
    AUTO_MAP struct map models = {0};
    for (uint32_t i = 0; i < base->runs.count; i++)
        if (describe_ending(&base->runs.items[i], arena))
            map_intern(&models, (uint32_t)base->runs.items[i].facts.rank, 0, i);
    for (enum side side = SIDE_NEW; side < SIDES && models.count; side++) {
        vector_each (run, &comparison->selections[side]->profile->runs) {
            uint32_t at = map_get(&models, (uint32_t)run->facts.rank, 0);
            const struct profile_run *model =
                &base->runs.items[at == MAP_NONE ? models.items[0].value : at];
            const char *own = describe_ending(run, arena), *usual = describe_ending(model, arena);
            if (own && is_chosen(comparison->selections[side], run) && !text_equal(own, usual))
                vector_push(flaws,
                            arena_format(arena, "the command of %s %s, but that of %s %s",
                                         name_of(run, arena), own, name_of(model, arena), usual));
        }
    }
}

void flaws_of_endings(const struct comparison *comparison, struct arena *arena,
                      string_vector *flaws)
{
    size_t before = flaws->count;
    for (enum side side = SIDE_NEW; side < SIDES; side++)
        find_crashes(comparison->selections[side], arena, flaws);
    if (flaws->count == before)
        find_crashed_child(comparison, arena, flaws);
    if (flaws->count == before)
        find_other_endings(comparison, arena, flaws);
}

static const char *why_incomplete(const struct profile_run *run)
{
    /* The first release said these only in words. */
    static const char *const phrases[] = {"recording stopped early",
                                          " is unfinished: ", " could not be read",
                                          "the report is of the other traces"};
    if (facts_of_run(run, FACT_INCOMPLETE))
        return facts_of_run(run, FACT_INCOMPLETE);
    if (text_equal(facts_of_run(run, FACT_ENDING), ENDING_SIZE))
        return "the recording stopped at the size limit of -L";
    for (size_t i = 0; i < (run->facts.flags & TRC_RUN_MERGED ? COUNT_OF(phrases) : 1); i++)
        vector_each (note, &run->notes)
            if (strstr(*note, phrases[i]))
                return *note;
    return NULL;
}

/* How many runs each rank has. Returns the size of the job. */
static uint32_t count_ranks(const struct profile *profile, struct map *counts)
{
    uint32_t size = 0;
    vector_each (run, &profile->runs) {
        if (run->facts.rank < 0)
            continue;
        uint32_t *count = map_at(counts, (uint32_t)run->facts.rank, 0);
        *count = *count == MAP_NONE ? 1 : *count + 1;
        size = MAX_OF(size, MAX_OF((uint32_t)run->facts.rank_count, (uint32_t)run->facts.rank + 1));
    }
    /* A launcher's own trace holds the ranks that it started. */
    for (size_t i = 0; counts->count == 1 && i < profile->processes.count; i++) {
        int32_t rank = profile->processes.items[i].facts.rank;
        if (rank >= 0 && (uint64_t)rank != counts->items[0].a)
            return 0;
    }
    return size;
}

static void find_missing_rank(const struct selection *selection, const struct map *counts,
                              uint32_t size, const char *side, struct arena *arena,
                              string_vector *flaws)
{
    const range_vector *chosen = &selection->query.filters.ranks;
    struct number_range all = {0, UINT64_MAX};
    uint32_t most = 0;
    for (size_t i = 0; i < counts->count; i++)
        most = MAX_OF(most, counts->items[i].value);
    for (size_t i = 0; i < MAX_OF(chosen->count, 1); i++) {
        struct number_range range = chosen->count ? chosen->items[i] : all;
        for (uint64_t rank = range.first; rank <= range.last && rank < size; rank++) {
            uint32_t count = map_get(counts, rank, 0);
            if (count == most)
                continue;
            vector_push(flaws, arena_format(arena,
                                            "%s lacks %s of rank %" PRIu64
                                            "; --rank can choose the ranks to compare",
                                            side, count == MAP_NONE ? "the trace" : "a run", rank));
            return;
        }
    }
}

static void find_missing_ranks(const struct comparison *comparison, struct arena *arena,
                               string_vector *flaws)
{
    struct map counts[SIDES] = {0};
    uint32_t sizes[SIDES];
    bool picked_out = true;
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        const struct profile *profile = comparison->selections[side]->profile;
        const struct profile_run *first = profile->runs.items;
        sizes[side] = count_ranks(profile, &counts[side]);
        picked_out &= counts[side].count == 1 && text_equal(first->origin, first->file);
    }
    /* One rank's trace against the same rank's is meant so. */
    picked_out = picked_out && counts[SIDE_NEW].items[0].a == counts[SIDE_BASE].items[0].a;
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        if (!picked_out)
            find_missing_rank(comparison->selections[side], &counts[side], sizes[side],
                              side_names[side], arena, flaws);
        map_free(&counts[side]);
    }
}

/* Seconds for one repetition: by the kernel's count, or else by the samples that were lost. */
static double unsampled_time(const struct comparison *comparison, enum side side, uint32_t event)
{
    const struct selection *selection = comparison->selections[side];
    const struct event_sums *sums = &selection->events[event];
    double gap = selection->cpu.used - selection->cpu.sampled;
    if (isnan(comparison->selections[!side]->cpu.used + gap))
        gap = (double)sums->lost * (double)sums->total.weight / (double)sums->total.samples / 1e9;
    return fmax(gap, 0) / (double)comparison->repetitions[side].count;
}

static void find_hidden_growth(const struct comparison *comparison, double percent,
                               struct arena *arena, string_vector *flaws)
{
    const struct selection *selection = comparison->selections[SIDE_NEW];
    const struct selection *base = comparison->selections[SIDE_BASE];
    uint32_t event = selection->sort_event, base_event = comparison->base_events[event];
    const struct event_sums *sums = &selection->events[event], *before = &base->events[base_event];
    double share = fmax(percent, GAP_NOTICED) / 100;
    if (selection->profile->events.items[event].kind != EVENT_KIND_CPU) {
        double lost = (double)sums->lost / (double)(sums->lost + sums->total.samples);
        if (lost > share + (double)before->lost / (double)(before->lost + before->total.samples))
            vector_push(flaws,
                        arena_format(arena, "the new side lost %.0f%% of its samples", 100 * lost));
        return;
    }
    double now = unsampled_time(comparison, SIDE_NEW, event);
    double then = unsampled_time(comparison, SIDE_BASE, base_event);
    double total =
        fmax(base->cpu.used, base->cpu.sampled) / (double)comparison->repetitions[SIDE_BASE].count;
    double usual = selection->cpu.usual_gap / (double)comparison->repetitions[SIDE_NEW].count;
    if (now - then > fmax(share * total, usual))
        vector_push(flaws,
                    arena_format(arena,
                                 "%.2f s of the new side's CPU time was not sampled, against "
                                 "%.2f s of the base's, and growth could hide there",
                                 now, then));
}

void flaws_of_input(const struct comparison *comparison, double percent, struct arena *arena,
                    string_vector *flaws)
{
    size_t before = flaws->count;
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        const struct selection *selection = comparison->selections[side];
        vector_each (damage, &selection->profile->damage)
            vector_push(flaws, *damage);
        vector_each (run, &selection->profile->runs)
            if (is_chosen(selection, run) && why_incomplete(run))
                vector_push(flaws, arena_format(arena, "%s is incomplete: %s", name_of(run, arena),
                                                why_incomplete(run)));
        if (!syms_set_layer_count(selection->profile->syms) &&
            syms_set_layer_count(comparison->selections[!side]->profile->syms))
            vector_push(flaws, arena_format(arena, "%s has no snapshot, so no function can match",
                                            side_names[side]));
    }
    find_missing_ranks(comparison, arena, flaws);
    if (flaws->count == before)
        find_hidden_growth(comparison, percent, arena, flaws);
}
