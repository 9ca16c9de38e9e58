#include "postproc/load/load.h"

#include "common/base/hash.h"
#include "common/base/input_file.h"
#include "common/base/text.h"
#include "formats/syms/store.h"
#include "postproc/load/reading.h"
#include "postproc/load/runs.h"
#include "postproc/load/wall.h"
#include "postproc/profile/advice.h"
#include "postproc/profile/resolve.h"

static struct error *add_snapshot(struct syms_set *set, const char *path)
{
    AUTO_CLOSE int fd = -1;
    TRY(input_open_stream(path, &fd));
    return syms_set_add(set, fd, path);
}

static void warn_of_missing_snapshots(const struct inputs *inputs, struct warnings *warnings)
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
    advice_append_file(&word, first);
    buffer_append_text(&which, inputs_shown_name(first));
    if (count > 1)
        buffer_printf(&which, " and %zu more", count - 1);
    warnings_add(warnings,
                 "no snapshot (.syms) for %s, so functions have no names; run `gensyms -t %s` on "
                 "the target",
                 buffer_text(&which), buffer_text(&word));
}

static struct error *read_snapshots(struct profile *profile, const struct inputs *inputs,
                                    const struct profile_request *request,
                                    struct warnings *warnings)
{
    vector_each (snapshot, &inputs->snapshots) {
        AUTO(error) struct error *error = add_snapshot(profile->syms, snapshot->path);
        if (error && snapshot->named)
            return TAKE(error);
        if (error)
            warnings_add(warnings, "%s", error->message);
    }
    if (!request->snapshots || !request->snapshots->count) {
        if (!request->temporary && !request->store)
            warn_of_missing_snapshots(inputs, warnings);
        return NULL;
    }
    vector_each (path, request->snapshots)
        TRY(add_snapshot(profile->syms, *path));
    return NULL;
}

static void read_store(struct profile *profile, const char *store)
{
    AUTO_MAP struct map seen = {0};
    vector_each (module, &profile->modules) {
        const struct identity *identity = &module->info.identity;
        uint32_t next = (uint32_t)seen.count;
        if (map_intern(&seen, hash_bytes(identity->bytes, identity->size, 0),
                       identity->load_address, next) == next)
            store_read(store, identity, profile->syms);
    }
}

static struct error *no_run_chosen(const struct profile_request *request)
{
    return error_new("no run in %s passes --tag, --since and --until; --view runs lists them all",
                     inputs_shown_name(request->inputs->items[0]));
}

static struct error *join_runs(struct profile *profile, const struct inputs *inputs,
                               const struct profile_request *request, struct warnings *warnings)
{
    if (run_choice_is_set(request->choice))
        runs_keep_chosen(profile, request->choice);
    if (!profile->runs.count)
        return no_run_chosen(request);
    runs_drop_copies(profile, warnings);
    TRY(runs_number_events(profile, warnings));
    if (profile->is_named && (inputs->has_folder || profile->runs.count > 1))
        runs_warn_of_missing_ranks(profile, warnings);
    vector_each (run, &profile->runs)
        profile->has_stacks |= run->facts.stacks != TRC_STACKS_NONE;
    if (profile_event_of_kind(profile, EVENT_KIND_HEAP) != PROFILE_NONE)
        profile_sort_samples(profile);
    resolve_modules(profile);
    if (profile->is_named) {
        wall_derive(profile);
        resolve_locations(profile);
    }
    return NULL;
}

struct error *profile_load(const struct profile_request *request, struct warnings *warnings,
                           struct profile **loaded)
{
    AUTO_INPUTS struct inputs inputs = {0};
    vector_each (path, request->inputs)
        TRY(inputs_add(&inputs, *path));
    if (!inputs.traces.count && !request->modules_only)
        return error_new("%s: a snapshot holds names but no samples; give a trace (.trc) with it, "
                         "or use --lookup or --dump",
                         inputs.snapshots.count ? inputs.snapshots.items[0].path : "no input");

    if (request->store && !input_is_directory(request->store))
        return error_new("the store %s is not a folder", request->store);
    if (run_choice_is_set(request->choice) && inputs.traces.count) {
        run_choice_narrow(request->choice, &inputs, warnings);
        if (!inputs.traces.count)
            return no_run_chosen(request);
    }
    AUTO(profile) struct profile *profile = profile_new();
    CLEANUP(interner_free) struct interner interner = {profile};
    profile->naming = request->naming;
    profile->by_cpu = request->by_cpu;
    profile->window = request->window;
    profile->is_named = request->times != TIMES_GENERATED;
    profile->has_times = request->times == TIMES_ALL;
    if (profile->is_named)
        TRY(read_snapshots(profile, &inputs, request, warnings));
    if (inputs.traces.count)
        TRY(read_traces(&interner, &inputs, request, warnings));
    if (request->store && profile->is_named)
        read_store(profile, request->store);
    if (request->modules_only)
        resolve_modules_of_layers(&interner);
    else
        TRY(join_runs(profile, &inputs, request, warnings));
    *loaded = TAKE(profile);
    return NULL;
}
