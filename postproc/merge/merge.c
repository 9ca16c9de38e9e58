#include "postproc/merge/merge.h"

#include <errno.h>

#include "common/base/text.h"
#include "formats/trc/fact_keys.h"
#include "formats/trc/writer.h"
#include "postproc/profile/ranges.h"
#include "postproc/select/selection.h"

/* Each module is one mapping that covers every offset, so that ranks share their locations. */
struct merged_module {
    struct trc_keyed_module module;
    struct trc_keyed_mapping mapping;
};

struct merge {
    const struct selection *selection;
    struct trc_writer *writer;
    struct merged_module *modules;
    VECTOR(struct trc_frame) frames;
    size_t next_group, next_sample;
    bool narrowed;
    uint32_t run_events[PROFILE_EVENTS_MAX]; /* the current run's index for each of the profile's */
};

static struct error *write_chunk(void *context, enum trc_role role, struct bytes chunk)
{
    (void)role;
    if (fwrite(chunk.data, 1, chunk.size, context) != chunk.size)
        return error_errno(errno, "cannot write the merged trace");
    return NULL;
}

static struct error *write_row(struct merge *merge, const struct profile_sample *row)
{
    const struct profile *profile = merge->selection->profile;
    uint32_t stack = row->stack;
    for (merge->frames.count = 0; stack >= PROFILE_STACK_FIRST;
         stack = profile->stacks.items[stack].parent) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        bool mapped = location->module != PROFILE_NO_MAPPING;
        vector_push(&merge->frames,
                    (struct trc_frame){mapped ? &merge->modules[location->module].mapping : NULL,
                                       location->offset, location->is_return});
    }
    const struct profile_thread *thread = &profile->threads.items[row->owner.thread];
    struct trc_keyed_thread keyed = {row->owner.thread,
                                     &profile->processes.items[thread->process].facts, thread->tid,
                                     thread->name};
    struct trc_sample sample = {
        .time = row->time,
        .thread = &keyed,
        .cpu = row->owner.cpu,
        .event = merge->run_events[row->owner.event],
        .frames = merge->frames.items,
        .frame_count = merge->frames.count,
        .cut = stack == PROFILE_STACK_CUT,
        .labels = profile->label_sets.items[row->owner.labels],
    };
    /* A row holds at most 2^32 samples. */
    for (struct tally left = row->tally; left.samples;
         left.samples -= sample.count, left.weight -= sample.weight) {
        sample.count = MIN_OF(left.samples, UINT32_MAX);
        sample.weight =
            sample.count == left.samples ? left.weight : left.weight / left.samples * sample.count;
        TRY(trc_writer_add_sample(merge->writer, &sample));
    }
    return NULL;
}

/* The next selected sample with a time, if it belongs to the run. */
static const struct profile_sample *timed_sample(struct merge *merge, const struct profile_run *run)
{
    const struct profile *profile = merge->selection->profile;
    for (; merge->next_sample < profile->samples.count; merge->next_sample++) {
        const struct profile_sample *sample = &profile->samples.items[merge->next_sample];
        if (selection_has_sample(merge->selection, sample))
            return profile_run_of(profile, sample->owner.thread) == run ? sample : NULL;
    }
    return NULL;
}

static struct error *write_samples(struct merge *merge, uint32_t index)
{
    const struct selection *selection = merge->selection;
    const struct profile_run *run = &selection->profile->runs.items[index];
    const struct profile_sample *timed = timed_sample(merge, run);
    uint64_t time = timed ? MIN_OF(timed->time, run->facts.start_time) : run->facts.start_time;
    for (uint32_t i = 0; i < run->facts.event_count; i++)
        merge->run_events[run->events[i]] = i;
    for (; merge->next_group < selection->groups.count; merge->next_group++) {
        const struct profile_group *group = &selection->groups.items[merge->next_group];
        if (profile_run_of(selection->profile, group->owner.thread) != run)
            break;
        for (struct tallies each = tallies_of(group, NULL); tallies_next(&each);)
            TRY(write_row(merge,
                          &(struct profile_sample){time, each.tally, group->owner, each.stack}));
    }
    for (; (timed = timed_sample(merge, run)); merge->next_sample++)
        TRY(write_row(merge, timed));
    return NULL;
}

/* For each piece, the index of the piece that starts its file; and there, the file's size. */
static void find_files(const struct profile *profile, uint32_t *starts, uint64_t *sizes)
{
    AUTO_MAP struct map open = {0};
    for (uint32_t i = 0; i < profile->files.count; i++) {
        const struct trc_file *piece = &profile->files.items[i];
        uint32_t *start = map_at(&open, identity_hash(&piece->module), piece->kind);
        if (*start == MAP_NONE || !piece->offset)
            *start = i;
        starts[i] = *start;
        sizes[*start] += piece->bytes.size;
    }
}

/* Every rank attaches the vDSO, so each module's image is written once, from its longest copy. */
static struct error *write_attachments(struct merge *merge)
{
    const struct profile *profile = merge->selection->profile;
    AUTO_FREE uint32_t *starts = must_calloc(profile->files.count, sizeof *starts);
    AUTO_FREE uint64_t *sizes = must_calloc(profile->files.count, sizeof *sizes);
    AUTO_MAP struct map longest = {0};
    find_files(profile, starts, sizes);
    for (uint32_t i = 0; i < profile->files.count; i++) {
        const struct trc_file *piece = &profile->files.items[i];
        uint32_t *best = map_at(&longest, identity_hash(&piece->module), piece->kind);
        if (*best == MAP_NONE || sizes[i] > sizes[*best])
            *best = i;
    }
    for (uint32_t i = 0; i < profile->files.count; i++) {
        const struct trc_file *piece = &profile->files.items[i];
        if (piece->kind != TRC_FILE_MODULE ||
            starts[i] == map_get(&longest, identity_hash(&piece->module), piece->kind))
            TRY(trc_writer_add_file(merge->writer, piece));
    }
    vector_each (page, &profile->pages)
        TRY(trc_writer_add_page(merge->writer, page));
    return NULL;
}

/* Whether a filter drops samples of the runs that are kept. */
static bool is_narrowed(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    uint64_t recorded = 0, kept = 0;
    vector_each (run, &profile->runs)
        if (run->facts.rank < 0 || ranges_hold(&selection->query.filters.ranks, run->facts.rank))
            recorded += run->samples;
    for (size_t i = 0; i < profile->events.count; i++)
        kept += selection->events[i].total.samples;
    return kept < recorded;
}

/* Those of the run go at its head. The kernel's counts hold only beside all the samples. */
static struct error *write_facts(struct merge *merge, const struct profile_run *run, bool first)
{
    const string_vector *damage = &merge->selection->profile->damage;
    vector_each (fact, &run->stated)
        if (!merge->narrowed || !text_starts_with(fact->key, FACT_CPU))
            TRY(trc_writer_add_fact(merge->writer, fact));
    if (damage->count && (first || !run->finished))
        TRY(trc_writer_add_fact(
            merge->writer, &(struct trc_fact){.key = FACT_INCOMPLETE, .value = damage->items[0]}));
    return trc_writer_flush(merge->writer);
}

static struct error *write_run(struct merge *merge, uint32_t index, bool first, bool more)
{
    const struct selection *selection = merge->selection;
    const struct profile_run *run = &selection->profile->runs.items[index];
    struct trc_run facts = run->facts;
    facts.flags |= TRC_RUN_MERGED;
    TRY(trc_writer_begin_run(merge->writer, &facts));
    TRY(write_facts(merge, run, first));
    if (first)
        TRY(write_attachments(merge));
    vector_each (note, &run->notes)
        trc_writer_add_note(merge->writer, *note);
    /* What could not be read is gone from here on, so the warnings about it must travel. */
    for (size_t i = 0; first && i < selection->profile->damage.count; i++)
        trc_writer_add_note(merge->writer, selection->profile->damage.items[i]);
    vector_each (loss, &run->losses)
        trc_writer_add_loss(merge->writer, loss);
    TRY(write_samples(merge, index));

    struct trc_end end = {.time = run->end_time, .more = more};
    for (size_t i = 0; run->finished && i < facts.event_count; i++) {
        end.enabled[i] = run->enabled[i];
        end.running[i] = run->running[i];
    }
    return trc_writer_end_run(merge->writer, &end);
}

/* A run that the filters emptied is left out; one that never had a sample is still a rank. */
static void list_runs(const struct selection *selection, u32_vector *runs)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE bool *selected = must_calloc(profile->runs.count, sizeof *selected);
    vector_each (group, &selection->groups)
        selected[profile_process_of(profile, group->owner.thread)->run] = true;
    vector_each (sample, &profile->samples)
        selected[profile_process_of(profile, sample->owner.thread)->run] |=
            selection_has_sample(selection, sample);
    for (uint32_t i = 0; i < profile->runs.count; i++)
        if (selected[i] || !profile->runs.items[i].samples)
            vector_push(runs, i);
}

struct error *merge_write(const struct selection *selection, const struct view_settings *settings,
                          FILE *out)
{
    const struct profile *profile = selection->profile;
    (void)settings;
    AUTO_VECTOR u32_vector runs = {0};
    list_runs(selection, &runs);
    if (!runs.count)
        return error_new("no sample passes the filters, so there is nothing to merge");

    AUTO_FREE struct merged_module *modules = must_calloc(profile->modules.count, sizeof *modules);
    for (size_t i = 0; i < profile->modules.count; i++) {
        modules[i].module = (struct trc_keyed_module){i, profile->modules.items[i].info};
        modules[i].mapping = (struct trc_keyed_mapping){
            .key = i + 1, .module = &modules[i].module, .size = UINT64_MAX};
    }
    AUTO(trc_writer)
    struct trc_writer *writer =
        trc_writer_new((struct trc_sink){write_chunk, out}, (struct trc_writer_limits){0});
    struct merge merge = {.selection = selection,
                          .writer = writer,
                          .modules = modules,
                          .narrowed = is_narrowed(selection)};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < runs.count; i++)
        error = write_run(&merge, runs.items[i], !i, i + 1 < runs.count);
    vector_free(&merge.frames);
    return error;
}
