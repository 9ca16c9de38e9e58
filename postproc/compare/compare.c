#include "postproc/compare/compare.h"

#include "postproc/compare/changes.h"
#include "postproc/compare/flaws.h"

#define FLAWS_SHOWN 3

/* The nth run of each rank belongs to the nth job; a run with no rank is a repetition by itself. */
static void find_repetitions(const struct selection *selection, struct repetitions *repetitions)
{
    const struct profile *profile = selection->profile;
    AUTO_MAP struct map seen = {0};
    AUTO_MAP struct map numbers = {0};
    AUTO_VECTOR u32_vector by_run = {0};
    vector_each (run, &profile->runs) {
        uint32_t *earlier = map_at(&seen, (uint32_t)run->facts.rank, 0);
        *earlier = *earlier == MAP_NONE ? 0 : *earlier + 1;
        vector_push(&by_run, map_intern(&numbers, run->facts.rank == TRC_NO_RANK, *earlier,
                                        (uint32_t)numbers.count));
    }
    repetitions->count = numbers.count;
    repetitions->groups = must_calloc(numbers.count, sizeof *repetitions->groups);
    for (uint32_t i = 0; by_run.items && i < selection->groups.count; i++) {
        uint32_t run = profile_process_of(profile, selection->groups.items[i].owner.thread)->run;
        vector_push(&repetitions->groups[by_run.items[run]], i);
    }
}

/* The event of the same name; failing that, any clock stands for another. */
static uint32_t counterpart(const struct profile *base, const struct profile_event *event)
{
    uint32_t clock = PROFILE_NONE;
    for (uint32_t i = 0; i < base->events.count; i++) {
        if (!strcmp(base->events.items[i].name, event->name))
            return i;
        if (clock == PROFILE_NONE && event->kind == EVENT_KIND_CPU &&
            base->events.items[i].kind == EVENT_KIND_CPU)
            clock = i;
    }
    return clock;
}

static struct error *match_events(struct comparison *comparison)
{
    const struct selection *selection = comparison->selections[SIDE_NEW];
    const struct profile *profile = selection->profile;
    const struct profile *base = comparison->selections[SIDE_BASE]->profile;
    for (size_t i = 0; i < profile->events.count; i++)
        comparison->base_events[i] = counterpart(base, &profile->events.items[i]);
    const struct profile_event *event = &profile->events.items[selection->sort_event];
    uint32_t found = comparison->base_events[selection->sort_event];
    if (found == PROFILE_NONE)
        return error_new(
            "the base did not record %s; choose an event that both have with --sort-event",
            event->name);
    const struct profile_event *other = &base->events.items[found];
    if ((event->flags ^ other->flags) & (TRC_EVENT_NO_KERNEL | TRC_EVENT_NO_USER))
        warnings_add(
            selection->warnings,
            "only one side sampled both user and kernel code, so their totals do not compare");
    /* A gate that passed for want of data would hide a broken recording. */
    uint64_t weight = selection->events[selection->sort_event].total.weight;
    if (!weight || !comparison->selections[SIDE_BASE]->events[found].total.weight)
        return error_new("%s has no samples of %s to compare",
                         weight ? "the base" : "the new profile", event->name);
    return NULL;
}

struct error *comparison_open(const struct selection *selection, const struct selection *base,
                              struct comparison *comparison)
{
    *comparison = (struct comparison){.selections = {[SIDE_NEW] = selection, [SIDE_BASE] = base}};
    selection_collect_warnings(base);
    vector_each (warning, &base->warnings->texts.strings)
        warnings_add(selection->warnings, "base: %s", *warning);
    TRY(match_events(comparison));
    for (enum side side = SIDE_NEW; side < SIDES; side++)
        find_repetitions(comparison->selections[side], &comparison->repetitions[side]);
    size_t repetitions =
        comparison->repetitions[SIDE_NEW].count + comparison->repetitions[SIDE_BASE].count;
    if (repetitions == 3 || repetitions == 4)
        warnings_add(selection->warnings,
                     "%zu runs say little about the spread between runs, so few changes will be "
                     "significant; give three or more on each side",
                     repetitions);
    AUTO_ARENA struct arena arena = {0};
    AUTO_VECTOR string_vector flaws = {0};
    flaws_of_endings(comparison, &arena, &flaws);
    warnings_add_all(selection->warnings, &flaws);
    matching_build((const struct profile *[SIDES]){selection->profile, base->profile},
                   &comparison->matching);
    return NULL;
}

void comparison_free(struct comparison *comparison)
{
    for (enum side side = SIDE_NEW; side < SIDES; side++) {
        for (size_t i = 0; i < comparison->repetitions[side].count; i++)
            vector_free(&comparison->repetitions[side].groups[i]);
        free(TAKE(comparison->repetitions[side].groups));
    }
    matching_free(&comparison->matching);
}

static const char *describe_growth(const struct changes *changes, const struct change *change,
                                   const char *what, double percent, struct arena *arena)
{
    int decimals = changes->unit->decimals;
    return arena_format(
        arena,
        "%s grew from %.*f to %.*f %s, by %.2f%% of the base's total; --fail-above allows %g%%",
        what, decimals, changes_value(changes, change->means[SIDE_BASE]), decimals,
        changes_value(changes, change->means[SIDE_NEW]), changes->unit_name,
        changes_percent(changes, change->delta), percent);
}

static struct error *refuse_flaws(const struct comparison *comparison, double percent,
                                  struct arena *arena)
{
    AUTO_VECTOR string_vector flaws = {0};
    flaws_of_endings(comparison, arena, &flaws);
    flaws_of_input(comparison, percent, arena, &flaws);
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < MIN_OF(flaws.count, FLAWS_SHOWN); i++)
        buffer_printf(&text, "%s%s", i ? "; and " : "", flaws.items[i]);
    if (flaws.count > FLAWS_SHOWN)
        buffer_printf(&text, "; and %zu more", flaws.count - FLAWS_SHOWN);
    return flaws.count ? error_new("--fail-above cannot judge these runs: %s", buffer_text(&text))
                       : NULL;
}

struct error *compare_gate(const struct comparison *comparison,
                           const struct view_settings *settings, double percent,
                           struct arena *arena, string_vector *reasons)
{
    TRY(refuse_flaws(comparison, percent, arena));
    AUTO_CHANGES struct changes changes = changes_of(comparison, settings, COMPARE_FUNCTIONS,
                                                     comparison->selections[SIDE_NEW]->sort_event);
    double detectable = changes_detectable(&changes);
    if (percent > 0 && detectable > percent)
        warnings_add(comparison->selections[SIDE_NEW]->warnings,
                     "these runs could not detect growth of the total below %.2f%%, which is more "
                     "than --fail-above %g allows; give longer or more runs",
                     detectable, percent);
    if (change_exceeds(&changes.total, &changes.total, percent))
        vector_push(reasons,
                    describe_growth(&changes, &changes.total, "the total", percent, arena));
    vector_each (row, &changes.order) {
        const struct change *change = &changes.rows.items[*row];
        if (!change_exceeds(change, &changes.total, percent))
            continue;
        struct subject subject = changes_function(comparison, *row, arena);
        const char *what = subject.name
                               ? arena_format(arena, "%s in %s", subject.name, subject.module)
                               : subject.label;
        vector_push(reasons, describe_growth(&changes, change, what, percent, arena));
    }
    return NULL;
}
