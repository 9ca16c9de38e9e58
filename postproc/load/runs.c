#include "postproc/load/runs.h"

#include <inttypes.h>

#include "postproc/profile/ranges.h"
#include "postproc/profile/tallies.h"

static bool is_fuller(const struct profile_run *a, const struct profile_run *b)
{
    return a->samples != b->samples ? a->samples > b->samples : a->finished > b->finished;
}

/* For each run, the copy of it to keep. Returns how many are to go. */
static size_t choose_copies(const struct profile *profile, uint32_t *kept)
{
    AUTO_MAP struct map best = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < profile->runs.count; i++) {
            const struct profile_run *run = &profile->runs.items[i];
            uint64_t id[2];
            memcpy(id, run->facts.id, sizeof id);
            uint32_t *found = map_at(&best, id[0], id[1]);
            if (*found == MAP_NONE || is_fuller(run, &profile->runs.items[*found]))
                *found = i;
            kept[i] = *found;
        }
    }
    return profile->runs.count - best.count;
}

static void warn_of_copies(const struct profile *profile, const uint32_t *kept, size_t copies,
                           struct warnings *warnings)
{
    uint32_t copy = 0;
    while (kept[copy] == copy)
        copy++;
    const struct profile_run *dropped = &profile->runs.items[copy];
    const struct profile_run *used = &profile->runs.items[kept[copy]];
    AUTO_BUFFER struct buffer more = {0};
    if (dropped->samples < used->samples)
        buffer_append_text(&more, ", from the copy with more samples");
    if (copies > 1)
        buffer_printf(&more, "; likewise for %zu more", copies - 1);
    warnings_add(warnings, "%s repeats a run of %s, which counts once%s", dropped->file, used->file,
                 buffer_text(&more));
}

/* `runs` has each run's new index, or PROFILE_NONE. */
static void drop_threads(struct profile *profile, const uint32_t *runs)
{
    AUTO_FREE uint32_t *processes = must_calloc(profile->processes.count + 1, sizeof *processes);
    AUTO_FREE uint32_t *threads = must_calloc(profile->threads.count + 1, sizeof *threads);
    uint32_t count = 0;
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct profile_process process = profile->processes.items[i];
        process.run = runs[process.run];
        processes[i] = process.run == PROFILE_NONE ? PROFILE_NONE : count;
        if (process.run != PROFILE_NONE)
            profile->processes.items[count++] = process;
    }
    profile->processes.count = count;
    count = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct profile_thread thread = profile->threads.items[i];
        thread.process = processes[thread.process];
        threads[i] = thread.process == PROFILE_NONE ? PROFILE_NONE : count;
        if (thread.process != PROFILE_NONE)
            profile->threads.items[count++] = thread;
    }
    profile->threads.count = count;
    size_t groups = 0, samples = 0;
    vector_each (group, &profile->groups)
        if ((group->owner.thread = threads[group->owner.thread]) != PROFILE_NONE)
            profile->groups.items[groups++] = *group;
    vector_each (sample, &profile->samples)
        if ((sample->owner.thread = threads[sample->owner.thread]) != PROFILE_NONE)
            profile->samples.items[samples++] = *sample;
    profile->groups.count = groups;
    profile->samples.count = samples;
}

/* `kept` has, for each run, itself, the copy that stands for it, or PROFILE_NONE. */
static void drop_runs(struct profile *profile, const uint32_t *kept)
{
    AUTO_FREE uint32_t *renumber = must_calloc(profile->runs.count, sizeof *renumber);
    uint32_t runs = 0;
    for (uint32_t i = 0; i < profile->runs.count; i++)
        renumber[i] = kept[i] == i ? runs++ : PROFILE_NONE;
    drop_threads(profile, renumber);
    for (uint32_t i = 0; i < profile->runs.count; i++) {
        struct profile_run run = profile->runs.items[i];
        if (renumber[i] == PROFILE_NONE) {
            profile_run_free(&run);
            continue;
        }
        profile->runs.items[renumber[i]] = run;
    }
    profile->runs.count = runs;
    vector_each (module, &profile->modules)
        module->run = kept[module->run] == PROFILE_NONE ? 0 : renumber[kept[module->run]];
}

void runs_drop_copies(struct profile *profile, struct warnings *warnings)
{
    AUTO_FREE uint32_t *kept = must_calloc(profile->runs.count, sizeof *kept);
    size_t copies = choose_copies(profile, kept);
    if (!copies)
        return;
    warn_of_copies(profile, kept, copies, warnings);
    drop_runs(profile, kept);
}

void runs_keep_chosen(struct profile *profile, const struct run_choice *choice)
{
    AUTO_FREE uint32_t *kept = must_calloc(profile->runs.count, sizeof *kept);
    for (uint32_t i = 0; i < profile->runs.count; i++)
        kept[i] = run_choice_takes(choice, &profile->runs.items[i]) ? i : PROFILE_NONE;
    drop_runs(profile, kept);
}

/* `taken` has a bit for each event that the run already uses, since a run may list a name twice. */
static struct error *find_event(struct profile *profile, const struct trc_event *event,
                                uint64_t *taken, uint32_t *index)
{
    uint32_t i = 0;
    while (i < profile->events.count &&
           (*taken >> i & 1 || strcmp(profile->events.items[i].name, event->name) ||
            profile->events.items[i].unit != event->unit))
        i++;
    if (i == PROFILE_EVENTS_MAX)
        return error_new("the traces hold more than %d different events", PROFILE_EVENTS_MAX);
    if (i == profile->events.count)
        vector_push(&profile->events, (struct profile_event){.name = event->name,
                                                             .kind = event->kind,
                                                             .unit = event->unit,
                                                             .flags = event->flags,
                                                             .running = 1});
    profile->events.items[i].flags &= event->flags;
    *taken |= 1ull << i;
    *index = i;
    return NULL;
}

static double scale_of(const struct profile_run *run, uint32_t event)
{
    if (!run->finished || !run->running[event] || run->running[event] >= run->enabled[event])
        return 1;
    return (double)run->enabled[event] / (double)run->running[event];
}

/* The kernel's two clocks are read apart, so a shortfall this small is not multiplexing. */
#define RUNNING_THROUGHOUT 0.9995

static void measure_multiplexing(struct profile *profile, struct warnings *warnings)
{
    double enabled[PROFILE_EVENTS_MAX] = {0}, running[PROFILE_EVENTS_MAX] = {0};
    vector_each (run, &profile->runs) {
        for (size_t i = 0; run->finished && i < run->facts.event_count; i++) {
            enabled[run->events[i]] += (double)run->enabled[i];
            running[run->events[i]] += (double)MIN_OF(run->running[i], run->enabled[i]);
        }
    }
    for (size_t i = 0; i < profile->events.count; i++) {
        struct profile_event *event = &profile->events.items[i];
        if (running[i] >= enabled[i] * RUNNING_THROUGHOUT)
            continue;
        event->running = running[i] / enabled[i];
        warnings_add(warnings,
                     "%s was multiplexed: it counted for %.1f%% of the time, and its weights are "
                     "scaled up to match",
                     event->name, 100 * event->running);
    }
}

/* Gives the owner the profile's number for its event, and returns the scale of its weights. */
static double renumber_event(const struct profile *profile, struct sample_owner *owner)
{
    const struct profile_run *run = profile_run_of(profile, owner->thread);
    uint32_t own = owner->event;
    owner->event = run->events[own];
    bool scales = profile->is_named && profile->events.items[owner->event].running < 1;
    return scales ? scale_of(run, own) : 1;
}

static void renumber_events(struct profile *profile)
{
    vector_each (group, &profile->groups) {
        group->scale = renumber_event(profile, &group->owner);
        if (group->scale == 1)
            continue;
        /* Summed again, so that the rounded parts add up to the whole. */
        group->total = (struct tally){0};
        for (struct tallies each = tallies_of(group, NULL); tallies_next(&each);)
            tally_add(&group->total, each.tally);
    }
    vector_each (sample, &profile->samples)
        sample->tally.weight =
            tallies_scale(sample->tally.weight, renumber_event(profile, &sample->owner));
}

struct error *runs_number_events(struct profile *profile, struct warnings *warnings)
{
    vector_each (run, &profile->runs) {
        uint32_t *events = arena_alloc(&profile->arena, run->facts.event_count, sizeof *events);
        uint64_t taken = 0;
        for (size_t i = 0; i < run->facts.event_count; i++)
            TRY(find_event(profile, &run->facts.events[i], &taken, &events[i]));
        run->events = events;
    }
    if (!profile->events.count)
        return error_new("%s: the trace has no events", profile->runs.items[0].file);
    measure_multiplexing(profile, warnings);
    renumber_events(profile);
    return NULL;
}

void runs_warn_of_missing_ranks(const struct profile *profile, struct warnings *warnings)
{
    AUTO_VECTOR u64_vector present = {0};
    uint64_t size = 0;
    vector_each (run, &profile->runs) {
        if (run->facts.rank < 0)
            continue;
        vector_push(&present, (uint64_t)run->facts.rank);
        size = MAX_OF(size, MAX_OF((uint64_t)run->facts.rank_count, (uint64_t)run->facts.rank + 1));
    }
    vector_each (process, &profile->processes)
        if (process->facts.rank >= 0 && (uint64_t)process->facts.rank < size)
            vector_push(&present, (uint64_t)process->facts.rank);
    u64_vector_sort_unique(&present);
    if (present.count == size)
        return;
    uint64_t missing = size - present.count, next = 0;
    vector_push(&present, size);
    AUTO_BUFFER struct buffer list = {0};
    size_t shown = 0;
    vector_each (rank, &present) {
        if (*rank > next)
            ranges_append_one(&list, &shown, next, *rank - 1);
        next = *rank + 1;
    }
    warnings_add(warnings, "%s %s %s missing, of a job of %" PRIu64, missing > 1 ? "ranks" : "rank",
                 buffer_text(&list), missing > 1 ? "are" : "is", size);
}
