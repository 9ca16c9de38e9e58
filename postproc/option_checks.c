#include "postproc/option_checks.h"

#include "postproc/outputs.h"
#include "postproc/select/fold.h"

static struct error *check_action(const struct options *options, const char *recording_option)
{
    const char *for_recording = options->recording.via      ? "--via"
                                : options->recording.rotate ? "--rotate"
                                : options->is_live          ? "--live"
                                : options->recording.keep   ? "-A"
                                                            : recording_option;
    if (options->records && options->inputs.count)
        return error_usage("'%s' is a file to report on, but there is also something to record",
                           options->inputs.items[0]);
    if (options->records && options->action != ACTION_REPORT)
        return error_usage("--lookup and --dump work on files, and record nothing");
    if (!options->records && for_recording)
        return error_usage("%s is for recording: give a command after '--' or -x, or --attach",
                           for_recording);
    if (!options->records && !options->inputs.count &&
        !(options->action == ACTION_LOOKUP && options->search.jit_files.count))
        return error_usage("give a trace to report on, or a command after '--'");
    if (options->is_interactive && (options->output || options->format != all_formats ||
                                    options->has_fail_above || options->action != ACTION_REPORT))
        return error_usage("-i and --live show a report on the terminal, so they do not go with "
                           "-o, --format, --fail-above, --lookup or --dump");
    if (options->recording.rotate && (!options->recording.folder || options->is_interactive))
        return error_usage(
            "--rotate needs a folder for its traces, -o DIR/, and does not go with -i or --live");
    if (options->choice.until && options->choice.since >= options->choice.until)
        return error_usage("--until is not later than --since");
    if (options->has_fail_above && !options->base_inputs.count)
        return error_usage("--fail-above needs a --base to compare with");
    return NULL;
}

static struct error *check_format(struct options *options)
{
    const struct format *format = options->format;
    if (options->action == ACTION_LOOKUP && !(format->traits & FORMAT_LOOKS_UP))
        return error_usage("--lookup prints %s",
                           format_list(FORMAT_LOOKS_UP, "", " or ", &options->arena));
    if (format->wishes.openable && !(options->view->traits & VIEW_HAS_LINES))
        return error_usage("--format %s is for the %s views", format->name,
                           view_list(VIEW_HAS_LINES, " and ", &options->arena));
    if (options->query.metrics.count && (!format->render || options->base_inputs.count))
        return error_usage(
            "--metric adds a column to a view, so it does not go with --base or an export");
    if (options->query.metrics.count > METRICS_MAX)
        return error_usage("there may be at most %d of --metric", METRICS_MAX);
    if (format->traits & FORMAT_TRACE &&
        (options->settings.skid || options->query.filters.functions.count ||
         options->query.filters.modules.count || fold_is_wanted(&options->query)))
        return error_usage("--format %s keeps addresses as they were recorded, so it cannot "
                           "take --skid, --function, --module, --under, --own-code or --fold",
                           format->name);
    return NULL;
}

static struct error *check_comparison(struct options *options)
{
    if (!(options->format->traits & FORMAT_COMPARES))
        return error_usage("--base goes with the %s formats, not %s",
                           format_list(FORMAT_COMPARES, "", " and ", &options->arena),
                           options->format->name);
    if (options->settings.per_thread)
        return error_usage("--base does not go with -t, since threads differ from run to run");
    if (!options->view->compared)
        return error_usage("--base compares the functions, modules and callers views, not %s",
                           options->view->name);
    return NULL;
}

struct error *options_check(struct options *options, const char *recording_option)
{
    TRY(check_action(options, recording_option));
    TRY(check_format(options));
    return options->action == ACTION_REPORT && options->base_inputs.count
               ? check_comparison(options)
               : NULL;
}
