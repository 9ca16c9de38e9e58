#include "postproc/select/shortcomings.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "postproc/profile/advice.h"

static void sum_losses(struct selection *selection, const struct profile_run *run)
{
    warnings_add_all(selection->warnings, &run->notes);
    vector_each (loss, &run->losses) {
        uint32_t event = loss->event < run->facts.event_count ? run->events[loss->event] : 0;
        if (loss->kind == TRC_LOSS_SAMPLES)
            selection->events[event].lost += loss->count;
        else if (loss->kind == TRC_LOSS_THROTTLED)
            selection->events[event].throttled += loss->count;
        else
            selection->lost_records += loss->count;
    }
}

/* The first run with such a loss of the event, and its own description of the event. */
static const struct profile_run *find_loser(const struct profile *profile, enum trc_loss_kind kind,
                                            size_t event, const struct trc_event **own)
{
    vector_each (run, &profile->runs) {
        vector_each (loss, &run->losses) {
            if (loss->kind != kind || loss->event >= run->facts.event_count ||
                run->events[loss->event] != event)
                continue;
            *own = &run->facts.events[loss->event];
            return run;
        }
    }
    return NULL;
}

static void append_cure(struct buffer *text, const struct profile *profile, enum trc_loss_kind kind,
                        size_t index)
{
    const struct trc_event *event = NULL;
    const struct profile_run *run = find_loser(profile, kind, index, &event);
    if (!run)
        return;
    if (text_equal(run->facts.source, "ptrace")) {
        buffer_append_text(text, ", since threads ran on where ptrace could not stop them; where "
                                 "perf events are permitted, ");
        advice_append_again(text, run, "--backend perf");
        return;
    }
    buffer_append_text(text, kind == TRC_LOSS_SAMPLES
                                 ? ", to a full buffer or a rate too high for the kernel; "
                                 : "; ");
    const char *larger = text_equal(run->facts.source, "perf.data") ? "-m" : "-T";
    if (kind == TRC_LOSS_SAMPLES)
        buffer_printf(text, "give a larger %s, or ", larger);
    AUTO_FREE char *options = must_format("-F %" PRIu64, MAX_OF(event->frequency / 4, 1));
    if (event->frequency)
        advice_append_again(text, run, options);
    else
        buffer_append_text(text, "record again with a longer period");
}

static void warn_of_losses(struct selection *selection, size_t event)
{
    const struct event_sums *sums = &selection->events[event];
    const char *name = selection->profile->events.items[event].name;
    AUTO_BUFFER struct buffer cure = {0};
    if (sums->lost) {
        append_cure(&cure, selection->profile, TRC_LOSS_SAMPLES, event);
        warnings_add(selection->warnings, "%" PRIu64 " samples of %s were lost%s", sums->lost, name,
                     buffer_text(&cure));
    }
    if (sums->throttled) {
        cure.size = 0;
        append_cure(&cure, selection->profile, TRC_LOSS_THROTTLED, event);
        warnings_add(selection->warnings, "the kernel throttled %s %" PRIu64 " times%s", name,
                     sums->throttled, buffer_text(&cure));
    }
}

void shortcomings_of_runs(struct selection *selection, const range_vector *ranks)
{
    const struct profile *profile = selection->profile;
    vector_each (run, &profile->runs)
        if (run->facts.rank < 0 || ranges_hold(ranks, run->facts.rank))
            sum_losses(selection, run);
    for (size_t i = 0; i < profile->events.count; i++)
        warn_of_losses(selection, i);
    if (selection->lost_records)
        warnings_add(selection->warnings,
                     "%" PRIu64 " records of mappings and processes were lost, so some samples "
                     "may lack their module",
                     selection->lost_records);
}

enum stack_marks {
    STACK_CUT = 1,
    STACK_UNNAMED = 2,
    STACK_AMBIGUOUS = 4,
};

static uint8_t *mark_stacks(const struct profile *profile)
{
    AUTO_FREE uint8_t *by_location = must_malloc(profile->locations.count);
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct profile_symbol *symbol =
            &profile->symbols.items[profile->locations.items[i].symbol];
        by_location[i] = (symbol->name ? 0 : STACK_UNNAMED) |
                         (symbol->flags & SYMS_FUNCTION_AMBIGUOUS ? STACK_AMBIGUOUS : 0);
    }
    const stack_vector stacks = profile->stacks;
    uint8_t *marks = must_calloc(stacks.count, sizeof *marks);
    marks[PROFILE_STACK_CUT] = STACK_CUT;
    for (size_t i = PROFILE_STACK_FIRST; i < stacks.count; i++)
        marks[i] =
            (marks[stacks.items[i].parent] & STACK_CUT) | by_location[stacks.items[i].location];
    return marks;
}

void shortcomings_of_stacks(struct selection *selection, const struct stack_sums *sums)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE uint8_t *marks = mark_stacks(profile);
    uint64_t cut = 0, ambiguous = 0;
    for (size_t stack = 0; stack < profile->stacks.count; stack++) {
        for (size_t event = 0; marks[stack] && event < profile->events.count; event++) {
            struct tally tally = sums->own[stack * profile->events.count + event];
            if (marks[stack] & STACK_UNNAMED)
                tally_add(&selection->events[event].unnamed, tally);
            if (profile_event_repeats(&profile->events.items[event]))
                continue;
            cut += marks[stack] & STACK_CUT ? tally.samples : 0;
            ambiguous += marks[stack] & STACK_AMBIGUOUS ? tally.samples : 0;
        }
    }
    vector_each (group, &selection->groups)
        if (profile_run_of(profile, group->owner.thread)->facts.stacks != TRC_STACKS_NONE &&
            !profile_event_repeats(&profile->events.items[group->owner.event]))
            selection->stacks_taken += group->total.samples;
    selection->stacks_complete = selection->stacks_taken - MIN_OF(cut, selection->stacks_taken);
    if (ambiguous)
        warnings_add(selection->warnings,
                     "the names of %" PRIu64 " samples are ambiguous: entries of a perf map "
                     "overlap there, and the later one was taken",
                     ambiguous);
}
