#include "postproc/select/processes.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "common/base/text.h"
#include "postproc/profile/ranges.h"
#include "postproc/select/focus.h"

/* The kernel keeps this much of a command's name. */
#define COMMAND_LENGTH 15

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
    return named && ranges_hold(&filters->pids, process->facts.pid) &&
           ranges_hold(&filters->ranks, profile_rank_of(profile, process));
}

static void check_commands(struct selection *selection, const struct filters *filters)
{
    const struct profile *profile = selection->profile;
    AUTO_VECTOR string_vector commands = {0};
    vector_each (process, &profile->processes)
        vector_push(&commands, process->facts.command);
    vector_each (typed, &filters->commands) {
        bool found = false;
        vector_each (command, &commands)
            found |= command_matches(*typed, *command);
        if (!found)
            focus_warn_unmatched(selection->warnings, "-p", "process", *typed, &commands);
    }
}

static void check_ranges(struct selection *selection, const char *option, const char *what,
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
        ranges_append(&text, present);
        warnings_add(selection->warnings, "%s", buffer_text(&text));
    }
}

static void check_filters(struct selection *selection, const struct filters *filters)
{
    const struct profile *profile = selection->profile;
    if (filters->commands.count)
        check_commands(selection, filters);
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
    check_ranges(selection, "-P", "sampled pids", &filters->pids, &pids);
    check_ranges(selection, "--rank", "ranks", &filters->ranks, &ranks);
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

static void list_ranks(struct selection *selection, const struct filters *filters)
{
    const struct profile *profile = selection->profile;
    AUTO_VECTOR VECTOR(struct rank_key) keys = {0};
    /* A rank that was never sampled is still one of the job's. */
    for (uint32_t i = 0; i < profile->runs.count && !filters->pids.count; i++) {
        int32_t number = profile->runs.items[i].facts.rank;
        if (number >= 0 && ranges_hold(&filters->ranks, number) &&
            (!filters->commands.count || !profile->runs.items[i].samples))
            vector_push(&keys, rank_key(profile, number, i));
    }
    uint32_t *ranks = must_calloc(profile->processes.count, sizeof *ranks);
    selection->process_ranks = ranks;
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        ranks[i] = is_selected(profile, filters, process) ? 0 : PROFILE_NONE;
        if (ranks[i] != PROFILE_NONE)
            vector_push(&keys, rank_key(profile, profile_rank_of(profile, process), process->run));
    }
    vector_sort(&keys, compare_rank_keys);
    vector_each (key, &keys) {
        size_t count = selection->ranks.count;
        if (count && !compare_rank_keys(&keys.items[count - 1], key))
            continue;
        keys.items[count] = *key;
        vector_push(&selection->ranks, (struct selected_rank){key->number, key->host});
        selection->numbered_ranks += key->number >= 0;
    }
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        if (ranks[i] == PROFILE_NONE || !keys.items)
            continue;
        struct rank_key key = rank_key(profile, profile_rank_of(profile, process), process->run);
        const struct rank_key *found =
            bsearch(&key, keys.items, selection->ranks.count, sizeof key, compare_rank_keys);
        ranks[i] = (uint32_t)(found - keys.items);
    }
}

static bool thread_matches(const char *typed, const struct profile_thread *thread)
{
    uint64_t tid;
    return (text_parse_decimal(text_bytes(typed), &tid) && tid == thread->tid) ||
           !strcmp(typed, thread->name) || !fnmatch(typed, thread->name, 0) ||
           (strlen(thread->name) == COMMAND_LENGTH && text_starts_with(typed, thread->name));
}

static void choose_threads(struct selection *selection, const string_vector *filter)
{
    const struct profile *profile = selection->profile;
    selection->chosen_threads = must_calloc(profile->threads.count, sizeof(bool));
    AUTO_VECTOR string_vector names = {0};
    vector_each (thread, &profile->threads)
        vector_push(&names, thread->name);
    vector_each (typed, filter) {
        bool found = false;
        for (size_t i = 0; i < profile->threads.count; i++)
            if (thread_matches(*typed, &profile->threads.items[i]))
                found = selection->chosen_threads[i] = true;
        if (!found)
            focus_warn_unmatched(selection->warnings, "--thread", "thread", *typed, &names);
    }
}

void processes_select(struct selection *selection, const struct filters *filters)
{
    check_filters(selection, filters);
    list_ranks(selection, filters);
    if (filters->threads.count)
        choose_threads(selection, &filters->threads);
}
