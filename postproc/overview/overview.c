/* One screen that answers "why is this slow?". As rows it is the top of the functions view. */
#include "postproc/overview/overview.h"

#include <inttypes.h>
#include <math.h>

#include "common/base/text.h"
#include "formats/trc/fact_keys.h"
#include "formats/trc/heap.h"
#include "postproc/profile/advice.h"
#include "postproc/profile/facts.h"
#include "postproc/profile/sort.h"
#include "postproc/render/grid.h"
#include "postproc/render/units.h"

#define FUNCTION_ROWS 6
#define FINDINGS_SHOWN 2
#define PROGRAMS_SHOWN 4
#define FEW_SAMPLES 100
/* Percent. */
#define WORTH_A_MENTION 5
/* Seconds. */
#define WORTH_WAITING_FOR 0.1

static bool shows_waits(const struct selection *selection)
{
    return selection->profile->events.items[selection->sort_event].kind == EVENT_KIND_WALL;
}

/* Waits have a section of their own, so the others are about CPU time. The copy borrows it all. */
static struct selection with_subject(const struct selection *selection)
{
    struct selection copy = *selection;
    copy.sort_event = selection_cpu_or_sort_event(selection);
    return copy;
}

static void build(const struct selection *asked, const struct view_settings *settings,
                  struct table *table)
{
    struct selection subject = with_subject(asked);
    const struct selection *selection = &subject;
    extern const struct view view_functions;
    struct view_settings few = *settings;
    few.top = settings->top        ? settings->top
              : shows_waits(asked) ? FUNCTION_ROWS / 2
                                   : FUNCTION_ROWS;
    few.limit = settings->has_limit || settings->top ? settings->limit : 0.5;
    few.wishes.laid_out = true;
    view_run(&view_functions, selection, &few, table);
    if (!table_row_count(table) && table->rows_left_out && !settings->has_limit) {
        table_free(table);
        few.limit = 0;
        view_run(&view_functions, selection, &few, table);
    }
}

static double share_of(const struct selection *selection, uint64_t weight)
{
    return selection_percent(selection, selection->sort_event, weight);
}

static double elapsed_of(const struct rendering *to)
{
    double end = MIN_OF(profile_elapsed(to->selection->profile), (double)to->settings->until / 1e6);
    return MAX_OF(end - (double)to->settings->from / 1e6, 0);
}

static bool is_narrowed(const struct selection *selection)
{
    const struct filters *filters = &selection->query.filters;
    return filters->commands.count || filters->pids.count || filters->threads.count ||
           filters->labels.count || selection->query.under.count ||
           (filters->ranks.count && selection->profile->runs.items[0].facts.rank < 0);
}

static void print_run(const struct overview *overview)
{
    const struct selection *selection = overview->to->selection;
    const struct profile_event *event = &selection->profile->events.items[selection->sort_event];
    struct tally total = selection->events[selection->sort_event].total;
    double elapsed = elapsed_of(overview->to);
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%.2f s elapsed, ", elapsed);
    /* The kernel's count is of whole runs, so under a filter the samples must stand for it. */
    double cpu = event->kind == EVENT_KIND_CPU ? (double)total.weight / 1e9 : NAN;
    if (!isnan(selection->cpu.used) && !is_narrowed(selection))
        cpu = selection->cpu.used;
    if (!isnan(cpu) && elapsed > 0)
        buffer_printf(&text, "%.2f s of CPU (%.1f CPUs busy)%s", cpu, cpu / elapsed,
                      event->kind == EVENT_KIND_CPU ? "" : ", ");
    if (event->kind == EVENT_KIND_HEAP) {
        print_line(overview->to, STYLE_PLAIN, "%s%" PRIu64 " samples of %s", buffer_text(&text),
                   total.samples, event->name);
        return;
    }
    if (event->kind != EVENT_KIND_CPU || elapsed <= 0) {
        unit_append_amount(&text, unit_of(event), total.weight);
        buffer_printf(&text, " of %s", event->name);
    }
    if (selection->sampled_processes > 1)
        buffer_printf(&text, ", %zu processes", selection->sampled_processes);
    else if (selection->sampled_threads > 1)
        buffer_printf(&text, ", %zu threads", selection->sampled_threads);
    print_line(overview->to, STYLE_PLAIN, "%s, %" PRIu64 " samples", buffer_text(&text),
               total.samples);
}

static void print_programs(const struct overview *overview)
{
    const struct selection *selection = overview->to->selection;
    AUTO_STRING_POOL struct string_pool names = {0};
    AUTO_VECTOR VECTOR(struct sort_item) programs = {0};
    vector_each (group, &selection->groups) {
        uint32_t name = string_pool_add(
            &names, profile_process_of(selection->profile, group->owner.thread)->facts.command);
        if (name > programs.count)
            vector_push(&programs, (struct sort_item){UINT64_MAX, name});
        if (name && programs.items && group->owner.event == selection->sort_event)
            programs.items[name - 1].key -= group->total.weight;
    }
    sort_items(programs.items, programs.count);
    AUTO_BUFFER struct buffer text = {0};
    size_t shown = 0;
    for (; shown < MIN_OF(programs.count, PROGRAMS_SHOWN) &&
           share_of(selection, ~programs.items[shown].key) >= 1;
         shown++)
        buffer_printf(&text, "%s%s %.0f%%", shown ? ", " : "",
                      string_pool_get(&names, programs.items[shown].value),
                      share_of(selection, ~programs.items[shown].key));
    if (programs.count > 1 && shown)
        print_line(overview->to, STYLE_PLAIN, "Programs: %s", buffer_text(&text));
}

static bool is_unnamed_spin(const struct profile *profile, uint32_t function)
{
    return !profile->functions.items[function].name &&
           parallel_role_of(profile, function) == PARALLEL_WAITING;
}

/* But for what the lines about OpenMP have explained. */
static double unnamed_share(const struct overview *overview)
{
    const struct selection *selection = overview->to->selection;
    const struct table *table = overview->functions;
    uint64_t weight = selection->events[selection->sort_event].unnamed.weight;
    for (size_t row = 0; row < table_row_count(table); row++)
        if (is_unnamed_spin(selection->profile, table->keys.items[row]))
            weight -= MIN_OF(weight, table_self(table, row)[selection->sort_event].weight);
    return share_of(selection, weight);
}

static const char *title_of_functions(const struct overview *overview)
{
    const struct selection *selection = overview->to->selection;
    const struct profile_event *event = &selection->profile->events.items[selection->sort_event];
    if (event->kind != EVENT_KIND_HEAP)
        return overview->waits.rows.count ? "Hottest on the CPU" : "Hottest functions";
    return !strcmp(event->name, TRC_HEAP_PEAK)   ? "Holders of the peak"
           : !strcmp(event->name, TRC_HEAP_LIVE) ? "Holders at the end"
                                                 : "Allocating most";
}

static void print_functions(const struct overview *overview)
{
    const struct rendering *to = overview->to;
    const struct selection *selection = to->selection;
    const struct table *table = overview->functions;
    bool totals = selection->profile->has_stacks;
    AUTO_GRID struct grid grid = {0};
    grid_add_column(&grid, "  Self%", GRID_RIGHT);
    if (totals)
        grid_add_column(&grid, "Total%", GRID_RIGHT);
    grid_add_metric_columns(&grid, to);
    grid_add_column(&grid, title_of_functions(overview), GRID_NAME);
    grid_add_column(&grid, "Module", GRID_NAME);
    size_t room = to->settings->top ? SIZE_MAX : FUNCTION_ROWS - overview->findings.all.count;
    for (size_t row = 0; row < MIN_OF(table_row_count(table), room); row++) {
        const struct profile_function *function =
            &selection->profile->functions.items[table->keys.items[row]];
        grid_mark_row(&grid, row);
        grid_percent(&grid,
                     share_of(selection, table_self(table, row)[selection->sort_event].weight));
        if (totals)
            grid_percent(
                &grid, share_of(selection, table_total(table, row)[selection->sort_event].weight));
        grid_metrics(&grid, to, table_self(table, row));
        grid_text(&grid, is_unnamed_spin(selection->profile, table->keys.items[row])
                             ? "[waiting in OpenMP]"
                             : function->label);
        grid_text(&grid, selection->profile->modules.items[function->module].name);
    }
    fputc('\n', to->out);
    if (grid.cells.count)
        grid_print(&grid, to);
    else if (table->notes.count)
        print_line(to, STYLE_PLAIN, "%s", table->notes.items[0]);
}

/* But for what the sections above have said. */
static void choose_findings(struct overview *overview)
{
    struct findings *findings = &overview->findings;
    size_t kept = 0;
    vector_each (finding, &findings->all)
        if (kept < FINDINGS_SHOWN && finding->event == findings->event && !finding->is_of_openmp)
            findings->all.items[kept++] = *finding;
    findings->all.count = kept;
}

static void print_advice(const struct overview *overview)
{
    const struct rendering *to = overview->to;
    vector_each (finding, &overview->findings.all) {
        const char *place = finding_place(&overview->findings, finding);
        AUTO_FREE char *text = must_format("Advice, %.0f%%: %s%s%s", finding->percent,
                                           finding->headline, *place ? ", in " : "", place);
        AUTO_BUFFER struct buffer line = {0};
        terminal_append_fitted(&line, text, to->terminal.width, CUT_END);
        print_line(to, STYLE_WARM, "%s", buffer_text(&line));
    }
}

/* Losses and the like are warnings, which follow on standard error. */
static void print_doubts(const struct overview *overview)
{
    const struct rendering *to = overview->to;
    const struct selection *selection = to->selection;
    const struct event_sums *sums = &selection->events[selection->sort_event];
    uint64_t cut = selection->stacks_taken - selection->stacks_complete;
    fputc('\n', to->out);
    struct cpu_time cpu = selection->cpu;
    if (cpu.used - cpu.sampled > fmax(cpu.usual_gap, cpu.used * WORTH_A_MENTION / 100))
        print_line(to, STYLE_WARM,
                   "Only %.0f%% of the CPU time was sampled; shares are of that part.",
                   100 * cpu.sampled / cpu.used);
    if (sums->total.samples && sums->total.samples < FEW_SAMPLES)
        print_line(to, STYLE_WARM, "So few samples give only rough shares; %s.",
                   selection->profile->events.items[selection->sort_event].kind == EVENT_KIND_HEAP
                       ? "lower --heap=BYTES"
                       : "run longer, or raise -F");
    if (unnamed_share(overview) >= WORTH_A_MENTION)
        print_line(to, STYLE_WARM,
                   "%.0f%% has no name; --view unresolved gives the reason and the fix.",
                   unnamed_share(overview));
    if (cut && 100 * cut >= WORTH_A_MENTION * selection->stacks_taken) {
        print_line(to, STYLE_WARM, "%.0f%% of the stacks were cut short, so totals are too low.",
                   100.0 * (double)cut / (double)selection->stacks_taken);
        render_text_cuts(to);
    }
    if (selection->profile->events.items[selection->sort_event].flags & TRC_EVENT_NO_KERNEL)
        print_line(to, STYLE_PLAIN, "Time in the kernel was not sampled.");
    for (size_t i = 0; to->is_kept && i < selection->warnings->texts.strings.count; i++)
        print_line(to, STYLE_PLAIN, "Warning: %s", selection->warnings->texts.strings.items[i]);
}

static void suggest(const struct rendering *to, const char *options, const char *word)
{
    AUTO_BUFFER struct buffer text = {0};
    advice_append_words(&text, to->settings->command_head);
    buffer_printf(&text, " %s", options);
    if (word)
        advice_append_word(&text, word);
    advice_append_words(&text, to->settings->command_tail);
    print_command(to, "Next: ", "%s", buffer_text(&text));
}

static void suggest_recording(const struct rendering *to, const char *lead, const char *option)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!advice_append_rerun(&text, &to->selection->profile->runs.items[0], option))
        buffer_printf(&text, "record again with %s", option);
    print_command(to, lead, "%s", buffer_text(&text));
}

static bool hides_waits(const struct rendering *to)
{
    const struct selection *selection = to->selection;
    const struct profile *profile = selection->profile;
    const struct profile_run *run = profile->runs.items;
    double cpu = fmax(selection->cpu.used,
                      (double)selection->events[selection->sort_event].total.weight / 1e9);
    return profile->events.items[selection->sort_event].kind == EVENT_KIND_CPU &&
           profile_event_of_kind(profile, EVENT_KIND_WAIT) == PROFILE_NONE &&
           !is_narrowed(selection) && !(run->facts.flags & TRC_RUN_WHOLE_MACHINE) &&
           !text_equal(run->facts.source, "perf.data") && !facts_of_run(run, FACT_PAUSED) &&
           !facts_of_run(run, FACT_CHILDREN) && elapsed_of(to) > WORTH_WAITING_FOR &&
           cpu < elapsed_of(to) * (double)profile->runs.count / 2;
}

static bool hides_python(const struct overview *overview)
{
    const struct selection *selection = overview->to->selection;
    const struct profile *profile = selection->profile;
    if (!table_row_count(overview->functions) || facts_of_run(profile->runs.items, FACT_PYTHON) ||
        text_equal(profile->runs.items->facts.source, "perf.data"))
        return false;
    for (size_t row = 0; row < table_row_count(overview->functions); row++)
        if (text_equal(profile->functions.items[overview->functions->keys.items[row]].name,
                       "_PyEval_EvalFrameDefault"))
            return true;
    vector_each (module, &profile->modules)
        if (module->info.kind == MODULE_INTERPRETED)
            return false;
    return text_starts_with(profile->processes.items->facts.command, "python");
}

static void print_next(const struct overview *overview)
{
    const struct rendering *to = overview->to;
    const struct selection *selection = to->selection;
    const struct profile *profile = selection->profile;
    const struct own_function *own = overview->own.count ? overview->own.items : NULL;
    const struct profile_function *function = own ? &profile->functions.items[own->function] : NULL;
    bool wants_stacks = !profile->has_stacks && share_of(selection, overview->foreign) > 30;
    if (!to->settings->command_head)
        return;
    if (hides_waits(to))
        suggest_recording(to, "Next, since it mostly waited: ",
                          hides_python(overview) ? "--wall --python" : "--wall");
    else if (hides_python(overview))
        suggest_recording(to, "Next, to see Python's own functions: ", "--python");
    else if (overview_waiting_share(overview) > MOSTLY_WAITING)
        suggest(to, "--view waits", NULL);
    else if (!table_row_count(overview->functions))
        return;
    else if (unnamed_share(overview) > 50)
        suggest(to, "--view unresolved", NULL);
    else if (overview->findings.all.count)
        suggest(to, "--view advice", NULL);
    else if (selection->sampled_processes > PROGRAMS_SHOWN && !selection->numbered_ranks &&
             (!own || share_of(selection, own->weight) < WORTH_A_MENTION))
        suggest(to, "--view processes", NULL);
    else if (wants_stacks && to->settings->records)
        suggest(to, "-g", NULL);
    else if (wants_stacks && profile->runs.count == 1)
        suggest_recording(to, "Next, to see who calls the libraries: ", "-g");
    else if (function && function->name)
        suggest(to,
                own->line.line        ? "--view source --function "
                : profile->has_stacks ? "--view callers --function "
                                      : "--view asm --function ",
                function->short_name);
    else
        suggest(to, profile->has_stacks ? "--view tree" : "--view functions", NULL);
}

static void print(const struct rendering *asked, const struct table *table)
{
    struct selection subject = with_subject(asked->selection);
    struct rendering about_subject = *asked, *to = &about_subject;
    about_subject.selection = &subject;
    static overview_section *const sections[] = {
        print_run,
        print_programs,
        overview_print_mpi,
        overview_print_openmp,
        overview_print_waits,
        overview_print_heap,
        print_functions,
        overview_print_own,
        overview_print_path,
        print_advice,
        print_doubts,
        print_next,
    };
    struct overview overview = {to, table};
    overview_find_own(&overview);
    overview.regions = regions_find(&subject);
    if (subject.profile->events.items[subject.sort_event].kind != EVENT_KIND_HEAP)
        overview.findings = findings_of(asked->selection, asked->settings);
    choose_findings(&overview);
    if (shows_waits(asked->selection))
        overview.waits = waits_summarise(asked->selection);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i](&overview);
    vector_free(&overview.own);
    regions_free(&overview.regions);
    findings_free(&overview.findings);
    wait_summary_free(&overview.waits);
}

const struct view view_overview = {"overview", build, print, VIEW_LIMITS_ITSELF | VIEW_ONE_SCREEN,
                                   .pages = true};
