/* profile_load(): snapshots first, then the traces on all cores, then the steps that join them. */
#include "common/base/input_file.h"
#include "common/base/parallel.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "postproc/profile/focus.h"
#include "postproc/profile/ingest.h"
#include "postproc/profile/intern.h"
#include "postproc/profile/resolve.h"
#include "postproc/profile/runs.h"
#include "postproc/profile/select.h"

static struct error *add_snapshot(struct syms_set *set, const char *path)
{
    AUTO_CLOSE int fd = -1;
    TRY(input_open_stream(path, &fd));
    return syms_set_add(set, fd, path);
}

static void warn_of_missing_snapshots(struct profile *profile, const struct inputs *inputs)
{
    size_t count = inputs->without_snapshot.count;
    vector_each (snapshot, &inputs->snapshots)
        if (snapshot->named)
            return;
    if (!count)
        return;
    const char *first = inputs->without_snapshot.items[0];
    AUTO_BUFFER struct buffer word = {0};
    AUTO_BUFFER struct buffer which = {0};
    text_append_shell_word(&word, first);
    buffer_append_text(&which, inputs_shown_name(first));
    if (count > 1)
        buffer_printf(&which, " and %zu more", count - 1);
    profile_warn(profile,
                 "no snapshot (.syms) for %s, so functions have no names; run `gensyms -t %s` on "
                 "the target",
                 buffer_text(&which), buffer_text(&word));
}

static struct error *read_snapshots(struct profile *profile, const struct inputs *inputs,
                                    const struct profile_request *request)
{
    vector_each (snapshot, &inputs->snapshots) {
        AUTO(error) struct error *error = add_snapshot(profile->syms, snapshot->path);
        if (error && snapshot->named)
            return TAKE(error);
        if (error)
            profile_warn(profile, "%s", error->message);
    }
    if (!request->snapshots || !request->snapshots->count) {
        warn_of_missing_snapshots(profile, inputs);
        return NULL;
    }
    vector_each (path, request->snapshots)
        TRY(add_snapshot(profile->syms, *path));
    return NULL;
}

/*
 * Each thread reads an unbroken slice of the traces into a profile of its own. Joining these in
 * order numbers everything just as one thread would have.
 */
struct reading {
    const struct inputs *inputs;
    const struct profile_request *request;
    const struct filters *filters;
    struct shared_syms syms;
    struct profile **slices;
    size_t slice_count, slices_done;
    struct error *only_error; /* of the only trace */
    struct progress progress;
};

static void read_slice(struct reading *reading, size_t slice)
{
    struct profile *profile = reading->slices[slice];
    size_t count = reading->inputs->traces.count;
    AUTO(ingest)
    struct ingest *ingest = ingest_new(profile, &reading->syms, reading->request, reading->filters);
    for (size_t i = count * slice / reading->slice_count;
         i < count * (slice + 1) / reading->slice_count; i++) {
        AUTO(error) struct error *error = ingest_trace(ingest, &reading->inputs->traces.items[i]);
        if (error && count == 1)
            reading->only_error = TAKE(error);
        else if (error)
            profile_warn(profile, "%s; the report is of the other traces", error->message);
        progress_step(&reading->progress);
    }
    __atomic_add_fetch(&reading->slices_done, 1, __ATOMIC_RELAXED);
}

static void read_snapshots_ahead(struct reading *reading)
{
    struct syms_read_ahead at = {0};
    bool more = true;
    while (more &&
           __atomic_load_n(&reading->slices_done, __ATOMIC_RELAXED) < reading->slice_count) {
        pthread_mutex_lock(&reading->syms.lock);
        more = syms_set_read_ahead(reading->syms.set, &at);
        pthread_mutex_unlock(&reading->syms.lock);
    }
}

/* The job after the last slice is for a core that has no trace to read. */
static void read_job(void *context, size_t job, unsigned worker)
{
    (void)worker;
    struct reading *reading = context;
    if (job < reading->slice_count)
        read_slice(reading, job);
    else
        read_snapshots_ahead(reading);
}

static struct error *read_traces(struct profile *profile, const struct inputs *inputs,
                                 const struct profile_request *request,
                                 const struct filters *filters)
{
    size_t count = inputs->traces.count;
    size_t workers = request->workers ? request->workers : parallel_workers();
    AUTO_FREE struct profile **slices = must_calloc(workers, sizeof *slices);
    struct reading reading = {.inputs = inputs,
                              .request = request,
                              .filters = filters,
                              .syms = {profile->syms, PTHREAD_MUTEX_INITIALIZER},
                              .slices = slices,
                              .slice_count = MIN_OF(workers, count)};
    for (size_t i = 0; i < reading.slice_count; i++)
        slices[i] = i ? profile_new() : profile;
    progress_start(&reading.progress, "reading traces", count);
    size_t jobs = MIN_OF(workers, count + 1);
    parallel_for(jobs, (unsigned)jobs, read_job, &reading);
    progress_finish(&reading.progress);
    for (size_t i = 1; i < reading.slice_count; i++) {
        profile_join(profile, slices[i]);
        profile_limit_samples(profile, request->samples_limit);
    }
    profile->reading_warnings = profile->warnings.strings.count;
    if (reading.only_error || profile->runs.count)
        return reading.only_error;
    const string_vector *warnings = &profile->warnings.strings;
    return error_new("%s: nothing could be read%s%s",
                     inputs_shown_name(inputs->traces.items[0].origin), warnings->count ? ": " : "",
                     warnings->count ? *vector_last(warnings) : "");
}

static struct error *join_and_filter(struct profile *profile, const struct inputs *inputs,
                                     const struct profile_request *request,
                                     const struct options *options)
{
    bool merging = request->times == TIMES_GENERATED;
    runs_drop_copies(profile);
    TRY(runs_number_events(profile, !merging));
    if (!merging && (inputs->has_folder || profile->runs.count > 1))
        runs_warn_of_missing_ranks(profile);
    TRY(select_samples(profile, options, !merging));
    resolve_modules(profile);
    if (merging)
        return NULL;
    resolve_locations(profile, options);
    focus_apply(profile, &options->filters);
    return NULL;
}

struct error *profile_load(const struct profile_request *request, const struct options *options,
                           struct profile **loaded)
{
    AUTO_INPUTS struct inputs inputs = {0};
    vector_each (path, request->inputs)
        TRY(inputs_add(&inputs, *path));
    if (!inputs.traces.count && !request->modules_only)
        return error_new("%s: a snapshot holds names but no samples; give a trace (.trc) with it, "
                         "or use --lookup or --dump",
                         inputs.snapshots.count ? inputs.snapshots.items[0].path : "no input");

    AUTO(profile) struct profile *profile = profile_new();
    profile->syms = syms_set_new();
    if (request->times != TIMES_GENERATED)
        TRY(read_snapshots(profile, &inputs, request));
    if (inputs.traces.count)
        TRY(read_traces(profile, &inputs, request, &options->filters));
    if (request->modules_only)
        resolve_modules_of_layers(profile);
    else
        TRY(join_and_filter(profile, &inputs, request, options));
    *loaded = TAKE(profile);
    return NULL;
}
