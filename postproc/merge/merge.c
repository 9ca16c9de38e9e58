#include "postproc/merge/merge.h"

#include <errno.h>

#include "formats/trc/writer.h"
#include "postproc/profile/tallies.h"

/* Each module is one mapping that covers every offset, so that ranks share their locations. */
struct merged_module {
    struct trc_keyed_module module;
    struct trc_keyed_mapping mapping;
};

struct merge {
    const struct profile *profile;
    struct trc_writer *writer;
    struct merged_module *modules;
    VECTOR(struct trc_frame) frames;
    size_t next_sample;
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
    const struct profile *profile = merge->profile;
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
    const struct profile_thread *thread = &profile->threads.items[row->thread];
    struct trc_keyed_thread keyed = {row->thread, &profile->processes.items[thread->process].facts,
                                     thread->tid, thread->name};
    struct trc_sample sample = {
        .time = row->time,
        .thread = &keyed,
        .cpu = row->cpu,
        .event = merge->run_events[row->event],
        .frames = merge->frames.items,
        .frame_count = merge->frames.count,
        .cut = stack == PROFILE_STACK_CUT,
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

/* The next timed sample, if it belongs to the run. */
static const struct profile_sample *timed_sample(const struct merge *merge, uint32_t run)
{
    const struct profile *profile = merge->profile;
    if (merge->next_sample == profile->samples.count)
        return NULL;
    const struct profile_sample *sample = &profile->samples.items[merge->next_sample];
    uint32_t process = profile->threads.items[sample->thread].process;
    return profile->processes.items[process].run == run ? sample : NULL;
}

static struct error *write_samples(struct merge *merge, uint32_t index)
{
    const struct profile *profile = merge->profile;
    const struct profile_run *run = &profile->runs.items[index];
    const struct profile_sample *timed = timed_sample(merge, index);
    uint64_t time = timed ? MIN_OF(timed->time, run->facts.start_time) : run->facts.start_time;
    for (uint32_t i = 0; i < run->facts.event_count; i++)
        merge->run_events[run->events[i]] = i;
    for (uint32_t i = 0; i < run->group_count; i++) {
        const struct profile_group *group = &profile->groups.items[run->first_group + i];
        for (struct tallies each = tallies_of(profile, group); tallies_next(&each);)
            TRY(write_row(merge, &(struct profile_sample){time, each.tally, group->thread,
                                                          each.stack, group->cpu, group->event}));
    }
    for (; (timed = timed_sample(merge, index)); merge->next_sample++)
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
    const struct profile *profile = merge->profile;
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

static struct error *write_run(struct merge *merge, uint32_t index, bool first, bool more)
{
    const struct profile *profile = merge->profile;
    const struct profile_run *run = &profile->runs.items[index];
    struct trc_run facts = run->facts;
    facts.flags |= TRC_RUN_MERGED;
    TRY(trc_writer_begin_run(merge->writer, &facts));
    if (first)
        TRY(write_attachments(merge));
    vector_each (note, &run->notes)
        trc_writer_add_note(merge->writer, *note);
    /* What could not be read is gone from here on, so the warnings about it must travel. */
    for (size_t i = 0; first && i < profile->reading_warnings; i++)
        trc_writer_add_note(merge->writer, profile->warnings.strings.items[i]);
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
static void list_runs(const struct profile *profile, u32_vector *runs)
{
    struct merge probe = {.profile = profile};
    for (uint32_t i = 0; i < profile->runs.count; i++) {
        const struct profile_run *run = &profile->runs.items[i];
        if (!run->samples || run->group_count || timed_sample(&probe, i))
            vector_push(runs, i);
        while (timed_sample(&probe, i))
            probe.next_sample++;
    }
}

struct error *merge_write(struct profile *profile, const struct view_settings *settings, FILE *out)
{
    (void)settings;
    AUTO_VECTOR u32_vector runs = {0};
    list_runs(profile, &runs);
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
    struct merge merge = {.profile = profile, .writer = writer, .modules = modules};
    struct error *error = NULL;
    for (size_t i = 0; !error && i < runs.count; i++)
        error = write_run(&merge, runs.items[i], !i, i + 1 < runs.count);
    vector_free(&merge.frames);
    return error;
}
