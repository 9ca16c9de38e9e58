#include "postproc/profile/select.h"

#include <inttypes.h>
#include <strings.h>

#include "common/base/text.h"
#include "postproc/profile/focus.h"
#include "postproc/profile/runs.h"

/* The kernel keeps this much of a command's name. */
#define COMMAND_LENGTH 15

static const char *intern_text(struct profile *profile, const char *text)
{
    const char *kept = string_pool_intern(&profile->strings, text);
    return kept ? kept : "";
}

static bool in_ranges(const range_vector *ranges, int64_t number)
{
    vector_each (range, ranges)
        if (number >= 0 && range->first <= (uint64_t)number && (uint64_t)number <= range->last)
            return true;
    return !ranges->count;
}

static bool command_matches(const char *typed, const char *command)
{
    const char *name = text_base_name(typed);
    return !strcmp(typed, "all") || !strcmp(typed, command) || !strcmp(name, command) ||
           (strlen(command) == COMMAND_LENGTH && text_starts_with(name, command));
}

static bool is_selected(const struct profile *profile, const struct filters *filters,
                        const struct profile_process *process)
{
    bool named = !filters->commands.count;
    vector_each (typed, &filters->commands)
        named |= command_matches(*typed, process->facts.command);
    return named && in_ranges(&filters->pids, process->facts.pid) &&
           in_ranges(&filters->ranks, runs_rank_of(profile, process));
}

static void check_commands(struct profile *profile, const struct filters *filters)
{
    AUTO_VECTOR string_vector commands = {0};
    vector_each (process, &profile->processes)
        vector_push(&commands, process->facts.command);
    vector_each (typed, &filters->commands) {
        bool found = false;
        vector_each (command, &commands)
            found |= command_matches(*typed, *command);
        if (!found)
            focus_warn_unmatched(profile, "-p", "process", *typed, &commands);
    }
}

static void check_ranges(struct profile *profile, const char *option, const char *what,
                         const range_vector *ranges, u64_vector *present)
{
    u64_vector_sort_unique(present);
    vector_each (range, ranges) {
        size_t below = u64_count_at_most(present->items, present->count, range->last);
        if (below && present->items[below - 1] >= range->first)
            continue;
        AUTO_BUFFER struct buffer text = {0};
        buffer_printf(&text, "%s %" PRIu64, option, range->first);
        if (range->last > range->first)
            buffer_printf(&text, "-%" PRIu64, range->last);
        buffer_printf(&text, " matches nothing; the %s are: %s", what,
                      present->count ? "" : "none");
        runs_append_ranges(&text, present);
        profile_warn(profile, "%s", buffer_text(&text));
    }
}

static void check_filters(struct profile *profile, const struct filters *filters)
{
    if (filters->commands.count)
        check_commands(profile, filters);
    if (!filters->pids.count && !filters->ranks.count)
        return;
    AUTO_VECTOR u64_vector pids = {0};
    AUTO_VECTOR u64_vector ranks = {0};
    vector_each (run, &profile->runs)
        if (run->facts.rank >= 0)
            vector_push(&ranks, (uint64_t)run->facts.rank);
    vector_each (process, &profile->processes) {
        vector_push(&pids, process->facts.pid);
        if (process->facts.rank >= 0)
            vector_push(&ranks, (uint64_t)process->facts.rank);
    }
    check_ranges(profile, "-P", "sampled pids", &filters->pids, &pids);
    check_ranges(profile, "--rank", "ranks", &filters->ranks, &ranks);
}

struct rank_key {
    int32_t number;
    uint32_t run; /* only for TRC_NO_RANK */
    const char *host;
};

static struct rank_key rank_key(const struct profile *profile, int32_t number, uint32_t run)
{
    return (struct rank_key){number, number < 0 ? run : 0, profile->runs.items[run].facts.host};
}

static int compare_rank_keys(const void *left, const void *right)
{
    const struct rank_key *a = left, *b = right;
    if (a->number != b->number)
        return COMPARE((uint32_t)a->number, (uint32_t)b->number);
    return a->run != b->run ? COMPARE(a->run, b->run) : strcmp(a->host, b->host);
}

static void list_ranks(struct profile *profile, const struct filters *filters)
{
    AUTO_VECTOR VECTOR(struct rank_key) keys = {0};
    /* A rank that was never sampled is still one of the job's. */
    for (uint32_t i = 0; i < profile->runs.count && !filters->pids.count; i++) {
        int32_t number = profile->runs.items[i].facts.rank;
        if (number >= 0 && in_ranges(&filters->ranks, number) &&
            (!filters->commands.count || !profile->runs.items[i].samples))
            vector_push(&keys, rank_key(profile, number, i));
    }
    vector_each (process, &profile->processes) {
        process->rank = is_selected(profile, filters, process) ? 0 : PROFILE_NONE;
        if (process->rank != PROFILE_NONE)
            vector_push(&keys, rank_key(profile, runs_rank_of(profile, process), process->run));
    }
    vector_sort(&keys, compare_rank_keys);
    vector_each (key, &keys) {
        size_t count = profile->ranks.count;
        if (count && !compare_rank_keys(&keys.items[count - 1], key))
            continue;
        keys.items[count] = *key;
        vector_push(&profile->ranks, (struct profile_rank){key->number, key->host});
        profile->numbered_ranks += key->number >= 0;
    }
    vector_each (process, &profile->processes) {
        if (process->rank == PROFILE_NONE || !keys.items)
            continue;
        struct rank_key key = rank_key(profile, runs_rank_of(profile, process), process->run);
        const struct rank_key *found =
            bsearch(&key, keys.items, profile->ranks.count, sizeof key, compare_rank_keys);
        process->rank = (uint32_t)(found - keys.items);
    }
}

static bool thread_is_selected(const struct profile *profile, uint32_t thread)
{
    return profile_process_of(profile, thread)->rank != PROFILE_NONE;
}

static void drop_unselected(struct profile *profile, bool samples_are_tallied)
{
    uint32_t groups = 0;
    vector_each (run, &profile->runs) {
        uint32_t first = groups;
        for (uint32_t i = 0; i < run->group_count; i++) {
            struct profile_group group = profile->groups.items[run->first_group + i];
            if (!thread_is_selected(profile, group.thread))
                continue;
            tally_add(&profile->events.items[group.event].total, group.total);
            profile->groups.items[groups++] = group;
        }
        run->first_group = first;
        run->group_count = groups - first;
    }
    profile->groups.count = groups;
    size_t samples = 0;
    vector_each (sample, &profile->samples) {
        if (!thread_is_selected(profile, sample->thread))
            continue;
        if (!samples_are_tallied)
            tally_add(&profile->events.items[sample->event].total, sample->tally);
        profile->samples.items[samples++] = *sample;
    }
    profile->samples.count = samples;
}

static void sum_losses(struct profile *profile, const struct profile_run *run)
{
    vector_each (note, &run->notes)
        profile_warn(profile, "%s", *note);
    vector_each (loss, &run->losses) {
        uint32_t event = loss->event < run->facts.event_count ? run->events[loss->event] : 0;
        if (loss->kind == TRC_LOSS_SAMPLES)
            profile->events.items[event].lost += loss->count;
        else if (loss->kind == TRC_LOSS_THROTTLED)
            profile->events.items[event].throttled += loss->count;
        else
            profile->lost_records += loss->count;
    }
}

static void warn_of_losses(struct profile *profile)
{
    vector_each (event, &profile->events) {
        if (event->lost)
            profile_warn(profile,
                         "%" PRIu64
                         " samples of %s were lost; record with a larger -T or a lower -F",
                         event->lost, event->name);
        if (event->throttled)
            profile_warn(profile,
                         "the kernel throttled %s %" PRIu64 " times; record with a lower -F",
                         event->name, event->throttled);
    }
    if (profile->lost_records)
        profile_warn(profile,
                     "%" PRIu64 " records of mappings and processes were lost, so some samples "
                     "may lack their module",
                     profile->lost_records);
}

static void warn_if_empty(struct profile *profile, const struct filters *filters)
{
    vector_each (event, &profile->events)
        if (event->total.samples)
            return;
    vector_each (run, &profile->runs)
        profile->filtered_out |= run->samples > 0;
    if (profile->filtered_out && filters->time && !profile->processes.count)
        profile_warn(profile, "--time %s matches no sample; the run lasted %.3f seconds",
                     filters->time, profile_elapsed(profile));
    else if (profile->filtered_out)
        profile_warn(profile, "no sample passes the filters");
}

static struct error *choose_sort_event(struct profile *profile, const char *typed)
{
    AUTO_VECTOR string_vector names = {0};
    AUTO_BUFFER struct buffer list = {0};
    vector_each (event, &profile->events) {
        buffer_printf(&list, "%s%s", names.count ? ", " : "", event->name);
        vector_push(&names, event->name);
    }
    /* "cycles" also finds "cycles:u" and "cycles@1000", once no event has just that name. */
    size_t length = strlen(typed);
    for (int loosely = 0; loosely < 2; loosely++) {
        for (uint32_t i = 0; i < names.count; i++) {
            const char *name = names.items[i];
            if (!strncasecmp(name, typed, length) &&
                (!name[length] || (loosely && strchr(":@", name[length])))) {
                profile->sort_event = i;
                return NULL;
            }
        }
    }
    const char *nearest = text_nearest(typed, names.items, names.count);
    return error_usage("--sort-event: '%s' was not recorded%s%s%s The events are: %s", typed,
                       nearest ? "; did you mean '" : "", nearest ? nearest : "",
                       nearest ? "'?" : ".", buffer_text(&list));
}

struct error *select_samples(struct profile *profile, const struct options *options,
                             bool samples_are_tallied)
{
    const struct filters *filters = &options->filters;
    if (options->sort_event)
        TRY(choose_sort_event(profile, options->sort_event));
    vector_each (run, &profile->runs) {
        if (filters->time && run->facts.flags & TRC_RUN_MERGED)
            return error_new("%s: a merged trace has no times, so --time cannot apply", run->file);
        run->facts.host = intern_text(profile, run->facts.host);
        profile->has_stacks |= run->facts.stacks != TRC_STACKS_NONE;
        if (run->facts.rank < 0 || in_ranges(&filters->ranks, run->facts.rank))
            sum_losses(profile, run);
    }
    vector_each (process, &profile->processes)
        process->facts.command = intern_text(profile, process->facts.command);
    vector_each (thread, &profile->threads)
        thread->name = intern_text(profile, thread->name);
    warn_of_losses(profile);
    check_filters(profile, filters);
    list_ranks(profile, filters);
    drop_unselected(profile, samples_are_tallied);
    warn_if_empty(profile, filters);
    return NULL;
}
