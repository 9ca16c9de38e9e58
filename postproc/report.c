#include "postproc/report.h"

#include "common/base/report.h"
#include "postproc/annotate/annotate.h"
#include "postproc/compare/compare.h"
#include "postproc/destination.h"
#include "postproc/export/export.h"
#include "postproc/html/html.h"
#include "postproc/merge/merge.h"
#include "postproc/profile/inputs.h"

/* A job can have a damaged file for every rank. JSON and a report in a file still list them all. */
#define WARNINGS_SHOWN_MAX 100

/* A format either prints a view's table or is made from the whole profile. */
static const struct format {
    void (*render)(const struct rendering *to, const struct table *table);
    exporter *export;
    struct profile_request needs;
} formats[FORMAT_COUNT] = {
    [FORMAT_TEXT] = {render_text},
    [FORMAT_TSV] = {render_tsv},
    [FORMAT_CSV] = {render_csv},
    [FORMAT_JSON] = {render_json},
    [FORMAT_EMACS] = {render_emacs},
    [FORMAT_HTML] = {.export = html_write,
                     {.times = TIMES_ALL, .pages = true, .samples_limit = HTML_TIMED_SAMPLES_MAX}},
    [FORMAT_FOLDED] = {.export = export_folded},
    [FORMAT_PPROF] = {.export = export_pprof},
    [FORMAT_CALLGRIND] = {.export = export_callgrind},
    [FORMAT_FIREFOX] = {.export = export_firefox, {.times = TIMES_ALL}},
    [FORMAT_TRC] = {.export = merge_write,
                    {.times = TIMES_GENERATED, .by_cpu = true, .pages = true, .files = true}},
};

struct error *report_load(struct profile_request request, const struct options *options,
                          struct profile **profile)
{
    AUTO_DRIVE struct drive drive = {0};
    AUTO_VECTOR string_vector snapshots = {0};
    if (drive_search_wanted(&options->search)) {
        bool searched = false;
        vector_each (input, request.inputs) {
            const char *path = inputs_complete(*input, &drive.arena);
            if (inputs_is_snapshot(path))
                continue;
            TRY(drive_search(&drive, &options->search, path, &snapshots));
            searched = true;
        }
        if (!searched && request.modules_only)
            TRY(drive_search(&drive, &options->search, NULL, &snapshots));
    }
    request.snapshots = &snapshots;
    request.pages |= options->skid;
    TRY(profile_load(&request, options, profile));
    if (options->skid && !request.modules_only)
        annotate_skid(*profile, options);
    return NULL;
}

void report_print_warnings(struct profile *profile)
{
    profile_collect_warnings(profile);
    const string_vector *warnings = &profile->warnings.strings;
    for (size_t i = 0; i < warnings->count && i < WARNINGS_SHOWN_MAX; i++)
        report_warning("%s", warnings->items[i]);
    if (warnings->count > WARNINGS_SHOWN_MAX)
        report_warning("%zu more warnings; --format json lists them all",
                       warnings->count - WARNINGS_SHOWN_MAX);
}

/* Formats that have no foot of their own leave it to standard error. */
static void note_what_the_foot_says(const struct profile *profile, const struct options *options)
{
    if (options->format == FORMAT_TEXT || options->format == FORMAT_JSON ||
        options->format == FORMAT_TRC)
        return;
    uint64_t unnamed = profile->unnamed[profile->sort_event].samples;
    uint64_t samples = profile->events.items[profile->sort_event].total.samples;
    if (unnamed && options->view != VIEW_UNRESOLVED)
        report_note("%.2f%% of the samples have no name; --view unresolved says why",
                    100.0 * (double)unnamed / (double)samples);
}

static void print_table(const struct rendering *to, const struct table *table, view_printer *print)
{
    if (to->options->format != FORMAT_TEXT) {
        formats[to->options->format].render(to, table);
        return;
    }
    render_text_head(to);
    (print ? print : render_text)(to, table);
    render_text_foot(to, table);
}

static struct error *write_view(struct profile *profile, const struct rendering *to)
{
    const struct options *options = to->options;
    AUTO_TABLE struct table table = table_for(profile);
    TRY(view_run(options->view, profile, options, &table));
    if (!table_row_count(&table) && options->format != FORMAT_TEXT)
        vector_each (note, &table.notes)
            report_note("%s", *note);
    profile_collect_warnings(profile);
    print_table(to, &table, view_get(options->view)->print);
    return NULL;
}

static struct error *write_comparison(const struct comparison *comparison,
                                      const struct rendering *to)
{
    struct profile *profile = comparison->profiles[SIDE_NEW];
    if (to->options->format == FORMAT_HTML)
        return html_write_comparison(profile, comparison, to->options, to->out);
    AUTO_TABLE struct table table = table_for(profile);
    compare_build(comparison, to->options, &table);
    profile_collect_warnings(profile);
    print_table(to, &table, compare_print);
    return NULL;
}

static struct error *write_contents(struct profile *profile, const struct rendering *to,
                                    string_vector *regressions)
{
    const struct options *options = to->options;
    exporter *export = formats[options->format].export;
    if (!options->base_inputs.count)
        return export ? export(profile, options, to->out) : write_view(profile, to);
    AUTO_COMPARISON struct comparison comparison = {0};
    TRY(comparison_open(profile, options, &comparison));
    if (options->has_fail_above)
        compare_gate(&comparison, options, &profile->arena, regressions);
    return write_comparison(&comparison, to);
}

static struct error *write_report(const struct options *options, const string_vector *inputs,
                                  struct destination *destination, bool *gate_tripped)
{
    const struct format *format = &formats[options->format];
    struct profile_request request = format->needs;
    request.inputs = inputs;
    request.temporary = options->records && !options->recording.keep;
    if (format->render) {
        request.by_cpu = view_get(options->view)->by_cpu;
        request.pages = view_get(options->view)->pages;
    }
    AUTO(profile) struct profile *profile = NULL;
    TRY(report_load(request, options, &profile));
    struct rendering to = {profile, options, terminal_detect(options, destination->file.fd),
                           destination->stream, .is_kept = !destination->file.stream};
    AUTO_VECTOR string_vector regressions = {0};
    struct error *error = write_contents(profile, &to, &regressions);
    if (!error)
        error = destination_finish(destination);
    report_print_warnings(profile);
    note_what_the_foot_says(profile, options);
    vector_each (regression, &regressions)
        report_note("%s", *regression);
    *gate_tripped = regressions.count > 0;
    return error;
}

struct error *report_run(const struct options *options, bool *gate_tripped)
{
    if (options->base_inputs.count)
        TRY(compare_check_options(options));
    bool to_root = !options->output &&
                   (options->records ? options->recording.whole_machine : options->root != NULL);
    /* Before the recording, which a mistyped -o would otherwise waste. */
    AUTO_DESTINATION struct destination destination = {0};
    if (!to_root)
        TRY(destination_open(&destination, options->output, options->format));

    AUTO_DRIVE struct drive drive = {0};
    struct drive_recorded recorded = {.root = options->root};
    string_vector inputs = options->inputs;
    if (options->records) {
        TRY(drive_record(&drive, &options->recording, &recorded));
        inputs = (string_vector){.items = &recorded.trace, .count = 1};
    }
    const char *path = to_root ? arena_format(&drive.arena, "%s.prof", recorded.root) : NULL;
    if (path)
        TRY(destination_open(&destination, path, options->format));
    TRY(write_report(options, &inputs, &destination, gate_tripped));
    if (path)
        report_note("wrote %s", path);
    return NULL;
}
