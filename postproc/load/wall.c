#include "postproc/load/wall.h"

#include "formats/trc/wait.h"

/* Long waits are cut into pieces of about this part of the run, unless that would make too many. */
#define PIECES_OF_RUN 400
#define PIECES_MAX 400000

static bool is_mark(const struct profile *profile, struct sample_owner owner)
{
    return owner.labels != PROFILE_NO_LABELS &&
           (profile_label(profile, owner.labels, TRC_LABEL_ENDED) ||
            profile_label(profile, owner.labels, TRC_LABEL_HOLDS));
}

/* The part from `from` to `until` microseconds before its end. */
static struct profile_sample piece_of(struct profile_sample wait, uint64_t from, uint64_t until)
{
    uint64_t weight = MIN_OF(until * 1000, wait.tally.weight) - from * 1000;
    double share = (double)weight / (double)wait.tally.weight;
    wait.time -= MIN_OF(wait.time, from);
    wait.tally =
        (struct tally){MAX_OF((uint64_t)((double)wait.tally.samples * share + 0.5), 1), weight};
    return wait;
}

bool wall_clip(struct profile_sample *wait, struct time_window window, const struct trc_run *run)
{
    uint64_t end = wait->time - MIN_OF(wait->time, run->start_time);
    if (end < window.from)
        return false;
    uint64_t late = end - MIN_OF(end, window.until - 1), length = wait->tally.weight / 1000;
    if (late >= length)
        return !late;
    *wait = piece_of(*wait, late, window.from ? MIN_OF(end - window.from, length + 1) : length + 1);
    return wait->tally.weight;
}

static uint64_t choose_piece(const struct profile *profile, uint32_t event)
{
    uint64_t waited = 0;
    vector_each (sample, &profile->samples)
        waited += sample->owner.event == event ? sample->tally.weight / 1000 : 0;
    return MAX_OF(
        MAX_OF((uint64_t)(profile_elapsed(profile) * 1e6 / PIECES_OF_RUN), waited / PIECES_MAX),
        1000);
}

/* For each event of a run with waits, whether it is part of "wall". */
static bool counts_as_wall(const struct profile *profile, struct sample_owner owner)
{
    const struct profile_run *run = profile_run_of(profile, owner.thread);
    uint32_t clock = PROFILE_NONE, wait = PROFILE_NONE;
    for (size_t i = run->facts.event_count; i-- > 0;) {
        clock = run->facts.events[i].kind == EVENT_KIND_CPU ? run->events[i] : clock;
        wait = run->facts.events[i].kind == EVENT_KIND_WAIT ? run->events[i] : wait;
    }
    return wait != PROFILE_NONE && (owner.event == clock || owner.event == wait);
}

static void add_sample(struct profile *profile, struct profile_sample sample)
{
    vector_push(&profile->samples, sample);
    if (!counts_as_wall(profile, sample.owner))
        return;
    sample.owner.event = 0;
    vector_push(&profile->samples, sample);
}

static void derive_samples(struct profile *profile, uint32_t wait)
{
    uint64_t piece = choose_piece(profile, wait - 1);
    AUTO_VECTOR sample_vector old = profile->samples;
    profile->samples = (sample_vector){0};
    vector_each (sample, &old) {
        sample->owner.event++;
        if (is_mark(profile, sample->owner))
            continue;
        uint64_t length = sample->owner.event == wait ? sample->tally.weight / 1000 : 0;
        uint64_t pieces = length / piece;
        for (uint64_t i = 0; i < pieces; i++)
            add_sample(profile,
                       piece_of(*sample, i * piece, i + 1 < pieces ? (i + 1) * piece : length + 1));
        if (!pieces)
            add_sample(profile, *sample);
    }
    profile_sort_samples(profile);
}

static void derive_groups(struct profile *profile)
{
    AUTO_VECTOR group_vector old = profile->groups;
    profile->groups = (group_vector){0};
    vector_each (group, &old) {
        group->owner.event++;
        group_vector *to = is_mark(profile, group->owner) ? &profile->marks : &profile->groups;
        vector_push(to, *group);
        if (to == &profile->marks || !counts_as_wall(profile, group->owner))
            continue;
        group->owner.event = 0;
        vector_push(to, *group);
    }
}

void wall_derive(struct profile *profile)
{
    uint32_t wait = profile_event_of_kind(profile, EVENT_KIND_WAIT);
    if (wait == PROFILE_NONE || profile->events.count == PROFILE_EVENTS_MAX)
        return;
    vector_add(&profile->events);
    memmove(profile->events.items + 1, profile->events.items,
            (profile->events.count - 1) * sizeof *profile->events.items);
    profile->events.items[0] =
        (struct profile_event){"wall", EVENT_KIND_WALL, EVENT_UNIT_NANOSECONDS, .running = 1};
    vector_each (run, &profile->runs) {
        uint32_t *events = arena_alloc(&profile->arena, run->facts.event_count, sizeof *events);
        for (size_t i = 0; i < run->facts.event_count; i++)
            events[i] = run->events[i] + 1;
        run->events = events;
    }
    derive_groups(profile);
    derive_samples(profile, wait + 1);
}
