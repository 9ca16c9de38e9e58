#include "postproc/select/selection.h"

#include <strings.h>

#include "common/base/text.h"
#include "postproc/profile/counter.h"
#include "postproc/profile/explain.h"
#include "postproc/select/cpu_time.h"
#include "postproc/select/focus.h"
#include "postproc/select/fold.h"
#include "postproc/select/heap.h"
#include "postproc/select/processes.h"
#include "postproc/select/shortcomings.h"

void selection_free(struct selection *selection)
{
    vector_free(&selection->ranks);
    free(selection->process_ranks);
    free(selection->chosen_threads);
    free(selection->chosen_functions);
    free(selection->chosen_stacks);
    vector_free(&selection->groups);
    call_tree_free(&selection->tree);
    if (selection->variant)
        profile_free(selection->variant);
    string_pool_free(&selection->text_storage);
    arena_free(&selection->arena);
    free(selection);
}

bool selection_has_owner(const struct selection *selection, struct sample_owner owner)
{
    for (size_t i = 0; i < selection->query.filters.labels.count; i++) {
        struct trc_label wanted = selection->query.filters.labels.items[i];
        if (!text_equal(profile_label(selection->profile, owner.labels, wanted.key), wanted.value))
            return false;
    }
    return selection_rank_of(selection, owner.thread) != PROFILE_NONE &&
           (!selection->chosen_threads || selection->chosen_threads[owner.thread]);
}

bool selection_has_sample(const struct selection *selection, const struct profile_sample *sample)
{
    const struct profile_run *run = profile_run_of(selection->profile, sample->owner.thread);
    return selection_has_owner(selection, sample->owner) &&
           (!selection->chosen_stacks || selection->chosen_stacks[sample->stack]) &&
           profile_in_window(selection->window, &run->facts, sample->time);
}

/* The first, unless the trace was made to ask about memory alone. */
static uint32_t usual_sort_event(const struct profile *profile)
{
    uint32_t peak = heap_event(profile, TRC_HEAP_PEAK);
    if (peak != PROFILE_NONE && profile->events.items[0].kind != EVENT_KIND_WALL)
        vector_each (group, &profile->groups)
            if (group->owner.event == peak)
                return peak;
    return 0;
}

static struct error *choose_sort_event(struct selection *selection, const char *typed)
{
    AUTO_VECTOR string_vector names = {0};
    AUTO_BUFFER struct buffer list = {0};
    vector_each (event, &selection->profile->events) {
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
                selection->sort_event = i;
                return NULL;
            }
        }
    }
    const char *nearest = text_nearest(typed, names.items, names.count);
    return error_usage("--sort-event: '%s' was not recorded%s%s%s The events are: %s", typed,
                       nearest ? "; did you mean '" : "", nearest ? nearest : "",
                       nearest ? "'?" : ".", buffer_text(&list));
}

/* Keeps the window, unless the profile already holds nothing else. */
static struct error *choose_window(struct selection *selection, struct time_window window)
{
    const struct profile *profile = selection->profile;
    if (!window.is_set)
        return NULL;
    vector_each (run, &profile->runs)
        if (run->facts.flags & TRC_RUN_MERGED)
            return error_new("%s: a merged trace has no times, so --time cannot apply", run->file);
    if (profile->window.is_set && window.from == profile->window.from &&
        window.until == profile->window.until)
        return NULL;
    selection->window = window;
    return profile->has_times ? NULL : error_new("the profile was loaded without times");
}

static void group_samples(struct selection *selection)
{
    const struct profile *profile = selection->profile;
    CLEANUP(counter_free) struct counter counter = {0};
    counter_allow_stacks(&counter, profile->stacks.count);
    vector_each (sample, &profile->samples) {
        if (!selection_has_sample(selection, sample))
            continue;
        if ((size_t)(vector_last(&profile->samples) - sample) >= PREFETCH_DISTANCE)
            __builtin_prefetch(&counter.places.items[sample[PREFETCH_DISTANCE].stack]);
        struct sample_owner owner = sample->owner;
        owner.cpu = profile->by_cpu ? owner.cpu : TRC_NO_CPU;
        uint32_t group = counter_group(&counter, owner);
        counter_add(&counter, &counter.groups.items[group], sample->stack, sample->tally);
    }
    vector_each (group, &counter.groups) {
        struct tally first = group->counted.items[0].tally;
        vector_push(&selection->groups,
                    counter_pack(group, NULL, first.weight / first.samples, &selection->arena));
    }
}

static void choose_groups(struct selection *selection)
{
    const struct profile *profile = selection->profile;
    if (selection->window.is_set)
        group_samples(selection);
    else
        vector_each (group, &profile->groups)
            if (selection_has_owner(selection, group->owner))
                vector_push(&selection->groups, *group);
    AUTO_FREE bool *threads = must_calloc(profile->threads.count, sizeof *threads);
    AUTO_FREE bool *processes = must_calloc(profile->processes.count, sizeof *processes);
    vector_each (group, &selection->groups) {
        tally_add(&selection->events[group->owner.event].total, group->total);
        uint32_t thread = group->owner.thread, process = profile->threads.items[thread].process;
        selection->sampled_threads += !threads[thread];
        selection->sampled_processes += !processes[process];
        threads[thread] = processes[process] = true;
    }
    if (profile->is_named)
        return;
    vector_each (sample, &profile->samples)
        if (selection_has_sample(selection, sample))
            tally_add(&selection->events[sample->owner.event].total, sample->tally);
}

static void warn_if_empty(struct selection *selection, const struct filters *filters)
{
    const struct profile *profile = selection->profile;
    for (size_t i = 0; i < profile->events.count; i++)
        if (selection->events[i].total.samples)
            return;
    vector_each (run, &profile->runs)
        selection->filtered_out |= run->samples > 0;
    if (selection->filtered_out && filters->time && !profile->processes.count)
        warnings_add(selection->warnings,
                     "--time %s matches no sample; the run lasted %.3f seconds", filters->time,
                     profile_elapsed(profile));
    else if (selection->filtered_out)
        warnings_add(selection->warnings, "no sample passes the filters");
}

static void grow_tree(struct selection *selection, const struct filters *filters)
{
    CLEANUP(stack_sums_free) struct stack_sums sums = stack_sums_for(selection->profile);
    vector_each (group, &selection->groups)
        stack_sums_add(&sums, group);
    shortcomings_of_stacks(selection, &sums);
    explain_warn(selection->profile, selection->warnings);
    focus_apply(selection, filters);
    stack_sums_to_tree(&sums, selection->chosen_stacks, &selection->tree);
}

struct error *selection_make(const struct profile *profile, const struct query *query,
                             struct warnings *warnings, struct selection **made)
{
    AUTO(selection) struct selection *selection = must_calloc(1, sizeof *selection);
    bool renamed = memcmp(&query->naming, &profile->naming, sizeof query->naming);
    if (profile->is_named &&
        (query->skid || renamed || fold_is_wanted(query) || fold_is_needed(profile))) {
        profile = selection->variant = profile_variant(profile, query->naming, query->skid);
        fold_apply(selection->variant, query, warnings);
    }
    selection->profile = profile;
    selection->warnings = warnings;
    selection->texts = &selection->text_storage;
    selection->query = *query;
    if (query->sort_event)
        TRY(choose_sort_event(selection, query->sort_event));
    else
        selection->sort_event = usual_sort_event(profile);
    for (size_t i = 0; i < MIN_OF(query->metrics.count, METRICS_MAX); i++)
        TRY(metric_parse(query->metrics.items[i], profile, &selection->arena,
                         &selection->metrics[selection->metric_count++], NULL));
    TRY(choose_window(selection, query->filters.window));
    shortcomings_of_runs(selection, &query->filters.ranks);
    cpu_time_account(selection);
    processes_select(selection, &query->filters);
    choose_groups(selection);
    warn_if_empty(selection, &query->filters);
    if (profile->is_named)
        grow_tree(selection, &query->filters);
    *made = TAKE(selection);
    return NULL;
}
