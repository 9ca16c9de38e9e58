#include "postproc/profile/profile.h"

#include "postproc/profile/sort.h"

struct profile *profile_new(void)
{
    struct profile *profile = must_calloc(1, sizeof *profile);
    vector_push(&profile->modules, (struct profile_module){.info.path = "[unknown]"});
    vector_resize(&profile->label_sets, PROFILE_NO_LABELS + 1);
    for (int i = 0; i < PROFILE_STACK_FIRST; i++)
        vector_push(&profile->stacks, (struct profile_stack){PROFILE_NONE, PROFILE_NONE});
    profile->syms = syms_set_new();
    return profile;
}

void profile_run_free(struct profile_run *run)
{
    vector_free(&run->notes);
    vector_free(&run->losses);
    vector_free(&run->stated);
    map_free(&run->stated_at);
}

static void free_shared(struct profile *profile)
{
    vector_each (run, &profile->runs)
        profile_run_free(run);
    vector_each (module, &profile->modules)
        syms_stack_free(&module->syms);
    vector_each (list, &profile->page_lists)
        vector_free(list);
    vector_free(&profile->events);
    vector_free(&profile->runs);
    vector_free(&profile->processes);
    vector_free(&profile->threads);
    vector_free(&profile->label_sets);
    vector_free(&profile->modules);
    vector_free(&profile->pages);
    vector_free(&profile->files);
    map_free(&profile->page_blocks);
    vector_free(&profile->page_lists);
    syms_set_free(profile->syms);
    vector_free(&profile->damage);
}

void profile_free(struct profile *profile)
{
    if (!profile->original)
        free_shared(profile);
    vector_free(&profile->functions);
    vector_free(&profile->symbols);
    vector_free(&profile->frames);
    vector_free(&profile->locations);
    vector_free(&profile->stacks);
    vector_free(&profile->groups);
    vector_free(&profile->marks);
    vector_free(&profile->samples);
    string_pool_free(&profile->strings);
    arena_free(&profile->arena);
    free(profile);
}

const char *profile_keep_text(struct profile *profile, const char *text)
{
    const char *kept = string_pool_intern(&profile->strings, text);
    return kept ? kept : "";
}

void profile_collect_warnings(const struct profile *profile, struct warnings *warnings)
{
    warnings_add_all(warnings, syms_set_warnings(profile->syms));
}

double profile_elapsed(const struct profile *profile)
{
    uint64_t longest = 0;
    vector_each (run, &profile->runs)
        longest = MAX_OF(longest, run->end_time - run->facts.start_time);
    return (double)longest / 1e6;
}

int32_t profile_rank_of(const struct profile *profile, const struct profile_process *process)
{
    int32_t rank = process->facts.rank;
    if (rank < 0)
        rank = profile->runs.items[process->run].facts.rank;
    return rank < 0 ? TRC_NO_RANK : rank;
}

const char *profile_label(const struct profile *profile, uint32_t set, const char *key)
{
    return trc_label_of(profile->label_sets.items[set], key);
}

uint32_t profile_event_of_kind(const struct profile *profile, enum event_kind kind)
{
    for (uint32_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].kind == kind)
            return i;
    return PROFILE_NONE;
}

void profile_sort_samples(struct profile *profile)
{
    size_t count = profile->samples.count;
    AUTO_FREE struct sort_item *order = must_calloc(count + 1, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct sort_item){profile->samples.items[i].time, i};
    sort_items(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key =
            profile_process_of(profile, profile->samples.items[order[i].value].owner.thread)->run;
    sort_items(order, count);
    AUTO_VECTOR sample_vector old = profile->samples;
    profile->samples = (sample_vector){0};
    for (size_t i = 0; i < count; i++)
        vector_push(&profile->samples, old.items[order[i].value]);
}
