#include "postproc/report.h"

#include <assert.h>

#include "common/base/input_file.h"
#include "common/base/report.h"
#include "common/base/text.h"
#include "postproc/annotate/skid.h"
#include "postproc/destination.h"
#include "postproc/load/inputs.h"
#include "postproc/load/load.h"
#include "postproc/lookup/lookup.h"

/* A job can have a damaged file for every rank. JSON and a report in a file still list them all. */
#define WARNINGS_SHOWN_MAX 100

struct error *report_load(struct profile_request request, const struct options *options,
                          struct warnings *warnings, struct profile **profile)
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
    /* What is recorded through --via leaves a new store unmade. */
    request.store =
        options->records && options->search.store && !input_is_directory(options->search.store)
            ? NULL
            : options->search.store;
    request.choice = request.inputs == &options->base_inputs ? NULL : &options->choice;
    request.pages |= options->settings.skid;
    request.naming = options->query.naming;
    request.window = options->query.filters.window;
    return profile_load(&request, warnings, profile);
}

static void print_warnings(const string_vector *warnings)
{
    for (size_t i = 0; i < warnings->count && i < WARNINGS_SHOWN_MAX; i++)
        report_warning("%s", warnings->items[i]);
    if (warnings->count > WARNINGS_SHOWN_MAX)
        report_warning("%zu more warnings; --format json lists them all",
                       warnings->count - WARNINGS_SHOWN_MAX);
}

/* Formats that have no foot of their own leave it to standard error. */
static void note_what_the_foot_says(const struct selection *selection,
                                    const struct options *options)
{
    if (options->format->traits & FORMAT_HAS_FOOT)
        return;
    uint64_t unnamed = selection->events[selection->sort_event].unnamed.samples;
    uint64_t samples = selection->events[selection->sort_event].total.samples;
    if (unnamed && !(options->view->traits & VIEW_EXPLAINS_UNNAMED))
        report_note("%.2f%% of the samples have no name; --view unresolved says why",
                    100.0 * (double)unnamed / (double)samples);
}

static void print_table(const struct format *format, const struct rendering *to,
                        const struct table *table, view_printer *print, bool one_screen)
{
    assert(format->render);
    if (!format->wishes.laid_out) {
        format->render(to, table);
        return;
    }
    render_text_head(to);
    if (!one_screen)
        fputc('\n', to->out);
    do
        (print ? print : format->render)(to, table);
    while (table_next_rows(table));
    if (!one_screen)
        render_text_foot(to, table);
}

static void write_view(const struct options *options, const struct rendering *to)
{
    AUTO_TABLE struct table table = table_for(to->selection->profile);
    view_run(options->view, to->selection, to->settings, &table);
    if (!table_row_count(&table) && !options->format->wishes.laid_out)
        vector_each (note, &table.notes)
            report_note("%s", *note);
    selection_collect_warnings(to->selection);
    print_table(options->format, to, &table, options->view->print,
                options->view->traits & VIEW_ONE_SCREEN);
}

/* What --fail-above found, to be said after the report. */
struct verdict {
    string_vector regressions;
    struct error *refusal;
    struct arena arena;
};

static void verdict_free(struct verdict *verdict)
{
    vector_free(&verdict->regressions);
    error_free(verdict->refusal);
    arena_free(&verdict->arena);
}

static struct error *write_comparison(const struct options *options, const struct rendering *to,
                                      struct verdict *verdict)
{
    const struct selection *selection = to->selection;
    struct query any_event = options->query;
    any_event.sort_event = NULL;
    any_event.metrics = (string_vector){0};
    AUTO_WARNINGS struct warnings warnings = {0};
    AUTO(profile) struct profile *profile = NULL;
    AUTO(selection) struct selection *base = NULL;
    struct profile_request request = {.inputs = &options->base_inputs};
    TRY(error_wrap(report_load(request, options, &warnings, &profile), "--base"));
    TRY(error_wrap(skid_select(profile, any_event, options->settings.skid, &warnings, &base),
                   "--base"));
    AUTO_COMPARISON struct comparison comparison = {0};
    TRY(comparison_open(selection, base, &comparison));
    if (options->has_fail_above)
        verdict->refusal = compare_gate(&comparison, to->settings, options->fail_above,
                                        &verdict->arena, &verdict->regressions);
    if (options->format->export_comparison)
        return options->format->export_comparison(selection, &comparison, to->settings, to->out);
    AUTO_TABLE struct table table = table_for(selection->profile);
    compare_build(&comparison, options->view->compared, selection->sort_event, to->settings,
                  &table);
    if (!to->settings->wishes.laid_out)
        view_add_short_names(selection, &table);
    selection_collect_warnings(selection);
    print_table(options->format, to, &table, compare_print, false);
    return NULL;
}

static struct error *write_report(const struct options *options,
                                  const struct view_settings *settings, const string_vector *inputs,
                                  struct destination *destination, bool *gate_tripped)
{
    const struct format *format = options->format;
    struct profile_request request = format->needs;
    request.inputs = inputs;
    request.temporary = options->records && !options->recording.keep;
    if (format->render) {
        request.by_cpu = options->view->by_cpu;
        request.pages = options->view->pages;
        request.times = options->view->times ? TIMES_ALL : TIMES_NONE;
    }
    AUTO_WARNINGS struct warnings warnings = {0};
    AUTO(profile) struct profile *profile = NULL;
    AUTO(selection) struct selection *selection = NULL;
    TRY(report_load(request, options, &warnings, &profile));
    TRY(skid_select(profile, options->query, options->settings.skid, &warnings, &selection));
    struct rendering to = {
        .selection = selection,
        .settings = settings,
        .terminal = terminal_detect(options->colour, options->width, destination->file.fd),
        .out = destination->stream,
        .view = options->view->name,
        .explains_unnamed = options->view->traits & VIEW_EXPLAINS_UNNAMED,
        .is_about_totals = options->view->order == TABLE_BY_TOTAL || settings->order == ORDER_TOTAL,
        .is_kept = !destination->file.stream,
    };
    CLEANUP(verdict_free) struct verdict verdict = {0};
    struct error *error = NULL;
    if (options->base_inputs.count)
        error = write_comparison(options, &to, &verdict);
    else if (format->export)
        error = format->export(selection, to.settings, to.out);
    else
        write_view(options, &to);
    if (!error)
        error = destination_finish(destination);
    selection_collect_warnings(selection);
    print_warnings(&warnings.texts.strings);
    note_what_the_foot_says(selection, options);
    vector_each (regression, &verdict.regressions)
        report_note("%s", *regression);
    *gate_tripped = verdict.regressions.count > 0;
    return error ? error : TAKE(verdict.refusal);
}

struct error *report_run(const struct options *options, bool *gate_tripped)
{
    bool to_root = !options->output &&
                   (options->records ? options->recording.whole_machine : options->root != NULL);
    /* Before the recording, which a mistyped -o would otherwise waste. */
    AUTO_DESTINATION struct destination destination = {0};
    if (!to_root)
        TRY(destination_open(&destination, options->output, options->format));

    AUTO_DRIVE struct drive drive = {0};
    struct drive_recorded recorded = {.root = options->root};
    string_vector inputs = options->inputs;
    struct view_settings settings = options->settings;
    if (options->records) {
        TRY(drive_record(&drive, &options->recording, &recorded));
        inputs = (string_vector){.items = &recorded.trace, .count = 1};
    }
    if (options->records && options->recording.keep) {
        AUTO_BUFFER struct buffer word = {0};
        text_append_shell_word(&word, recorded.trace);
        settings.command_head = arena_format(&drive.arena, "tprof %s", buffer_text(&word));
        settings.command_tail = "";
        settings.records = false;
    }
    const char *path = to_root ? arena_format(&drive.arena, "%s.prof", recorded.root) : NULL;
    if (path)
        TRY(destination_open(&destination, path, options->format));
    TRY(write_report(options, &settings, &inputs, &destination, gate_tripped));
    if (path)
        report_note("wrote %s", path);
    return NULL;
}

static struct error *load_modules(const void *context, struct warnings *warnings,
                                  struct profile **profile)
{
    const struct options *options = context;
    struct profile_request request = {
        .inputs = &options->inputs, .pages = true, .modules_only = true};
    return report_load(request, options, warnings, profile);
}

/* Only a snapshot in a file is cheap to open again. */
static bool loads_cheaply(const struct options *options)
{
    vector_each (input, &options->inputs) {
        struct stat status;
        if (!text_ends_with(*input, ".syms") || stat(*input, &status) || !S_ISREG(status.st_mode))
            return false;
    }
    return !drive_search_wanted(&options->search);
}

struct error *report_lookup(const struct options *options, FILE *out)
{
    struct lookup_request request = {
        .words = &options->lookups,
        .modules = &options->query.filters.modules,
        .style = options->format->answers,
        .load = load_modules,
        .context = options,
        .loads_cheaply = loads_cheaply(options),
    };
    AUTO_WARNINGS struct warnings warnings = {0};
    TRY(lookup_run(&request, out, &warnings));
    fflush(out);
    print_warnings(&warnings.texts.strings);
    return NULL;
}
