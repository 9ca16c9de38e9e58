#include "postproc/interactive.h"

#include <signal.h>

#include "postproc/browse/browse.h"
#include "postproc/profile/advice.h"
#include "postproc/report.h"
#include "postproc/views/runs.h"

/* With more samples, there is no timeline. */
#define TIMED_SAMPLES_MAX 20000000
#define LIVE_TIMED_SAMPLES_MAX 500000

struct files {
    const struct options *options;
    string_vector inputs;
};

static struct error *load(const void *context, bool base, struct time_window window,
                          struct warnings *warnings, struct profile **profile)
{
    const struct files *files = context;
    struct options options = *files->options;
    options.query.filters.window = window;
    struct profile_request request = {
        base ? &options.base_inputs : &files->inputs,
        .times = TIMES_ALL,
        .samples_limit = options.is_live ? LIVE_TIMED_SAMPLES_MAX : TIMED_SAMPLES_MAX,
        .by_cpu = options.view->by_cpu,
        .pages = true,
        .temporary = !base && options.records && !options.recording.keep};
    return report_load(request, &options, warnings, profile);
}

static void append_files(struct buffer *text, const char *option, const string_vector *paths)
{
    vector_each (path, paths) {
        buffer_printf(text, " %s", option);
        advice_append_file(text, *path);
    }
}

static void describe_files(const struct files *files, struct buffer *text)
{
    const struct options *options = files->options;
    const char *sysroot = options->search.sysroot, *store = options->search.store;
    buffer_append_text(text, "tprof");
    append_files(text, "", &files->inputs);
    append_files(text, "-S ", &options->search.directories);
    append_files(text, "--sysroot ", &(string_vector){&sysroot, sysroot != NULL});
    append_files(text, "--store ", &(string_vector){&store, store != NULL});
    append_files(text, "--tag ", &options->choice.tags);
    const uint64_t dates[] = {options->choice.since, options->choice.until};
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(dates); i++)
        if (dates[i])
            buffer_printf(text, " --%s %s", i ? "until" : "since", runs_date(dates[i], 0, &arena));
    buffer_append_text(text, options->search.debuginfod ? " --debuginfod" : "");
    append_files(text, "--jit ", &options->search.jit_files);
    append_files(text, "-M ", &options->settings.source_directories);
    vector_each (map, &options->settings.source_maps) {
        AUTO_FREE char *pair = must_format("%s=%s", map->from, map->to);
        buffer_append_text(text, " --source-map ");
        advice_append_word(text, pair);
    }
    buffer_append_text(text, options->settings.skid ? " --skid" : "");
}

static struct error *browse(const struct options *options, struct drive *drive,
                            struct drive_live **live, int *signal)
{
    struct drive_recorded recorded = {0};
    struct files files = {options,
                          options->records ? (string_vector){&recorded.trace, 1} : options->inputs};
    if (options->is_live)
        TRY(drive_live_start(drive, &options->recording, &recorded, live));
    else if (options->records)
        TRY(drive_record(drive, &options->recording, &recorded));
    AUTO_BUFFER struct buffer command = {0}, base = {0};
    describe_files(&files, &command);
    append_files(&base, "--base ", &options->base_inputs);
    struct browse_request request = {load,
                                     &files,
                                     options->base_inputs.count,
                                     *live,
                                     options->view,
                                     options->query,
                                     options->settings,
                                     options->colour,
                                     buffer_text(&command),
                                     buffer_text(&base)};
    return browse_run(&request, signal);
}

struct error *interactive_run(const struct options *options)
{
    struct drive drive = {0};
    struct drive_live *live = NULL;
    int ending = 0;
    TRY(browse_check_terminal());
    struct error *failure = browse(options, &drive, &live, &ending);
    drive_live_stop(live);
    drive_free(&drive);
    if (ending && signal(ending, SIG_DFL) != SIG_ERR)
        raise(ending);
    return failure;
}
