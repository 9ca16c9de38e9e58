/* The modules view, which also says where each module's names and lines came from. */
#include "postproc/profile/explain.h"
#include "postproc/render/grid.h"
#include "postproc/views/rows.h"

enum {
    MODULE,
    KIND,
    FILE_PATH,
    NAMES_FROM,
    LINES_FROM,
    PROBLEM,
    REASON,
    FIX,
    LINES_PROBLEM,
};

static const struct column_spec columns[] = {
    {"module", "Module", COLUMN_TEXT, COLUMN_SHRINKS},
    {"kind", "Kind", COLUMN_TEXT},
    {"file", "File", COLUMN_TEXT, COLUMN_PATH},
    {"names_from", NULL, COLUMN_TEXT},
    {"lines_from", NULL, COLUMN_TEXT},
    {"problem", NULL, COLUMN_TEXT},
    {"reason", NULL, COLUMN_TEXT},
    {"fix", NULL, COLUMN_TEXT},
    {"lines_problem", NULL, COLUMN_TEXT},
};

/* What is known of all the modules that count as one. */
struct family {
    const char *names_from, *lines_from;
    uint32_t unnamed; /* one more than a member that has unnamed code, or 0 */
    bool chosen;
};

static struct family *find_families(const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    struct family *families = must_calloc(profile->modules.count, sizeof *families);
    vector_each (module, &profile->modules) {
        struct family *family = &families[module->code];
        if (!family->names_from)
            family->names_from = explain_names_from(module);
        if (!family->lines_from)
            family->lines_from = explain_lines_from(module);
    }
    vector_each (function, &profile->functions) {
        struct family *family = &families[profile->modules.items[function->module].code];
        family->chosen |= selection_has_function(selection, function - profile->functions.items);
        if (!function->name && !family->unnamed)
            family->unnamed = function->module + 1;
    }
    return families;
}

static bool shows(const struct row_source *source, uint32_t module)
{
    const struct family *families = source->context;
    return families[module].chosen &&
           rows_show_module(source->selection->profile, source->settings, module);
}

static void describe(const struct row_source *source, struct table *table, size_t row)
{
    uint32_t index = table->keys.items[row];
    const struct profile_module *module = &source->selection->profile->modules.items[index];
    const struct family *family = (const struct family *)source->context + index;
    table_set_text(table, row, MODULE, module->name);
    table_set_text(table, row, KIND, module_kind_name(module->info.kind));
    table_set_text(table, row, FILE_PATH, index == PROFILE_NO_MAPPING ? NULL : module->info.path);
    table_set_text(table, row, NAMES_FROM, family->names_from);
    table_set_text(table, row, LINES_FROM, family->lines_from);
    if (!family->lines_from)
        table_set_text(
            table, row, LINES_PROBLEM,
            explain_no_lines(source->selection->profile, index, source->selection->texts));
    if (!family->unnamed)
        return;
    struct explanation why =
        explain_unnamed(source->selection->profile, family->unnamed - 1, source->selection->texts);
    const char *reason = unnamed_reason_name(why.reason);
    table_set_text(table, row, PROBLEM, arena_format(&table->arena, "%s: %s", reason, why.detail));
    table_set_text(table, row, REASON, reason);
    table_set_text(table, row, FIX, why.fix);
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    AUTO_FREE struct family *families = find_families(selection);
    AUTO(aggregate) struct aggregate *counts = aggregate_new(selection, aggregate_by_module, NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    rows_fill(&(struct row_source){counts, families, shows, describe, selection, settings,
                                   .by_rank = true},
              table);
}

static void print_sources(const struct rendering *to, const struct table *table, size_t row)
{
    const char *names = table_text(table, row, NAMES_FROM),
               *problem = table_text(table, row, PROBLEM);
    const char *lines = table_text(table, row, LINES_FROM);
    const char *no_lines = table_text(table, row, LINES_PROBLEM);
    if (!names && !lines && !problem)
        return;
    fputc('\n', to->out);
    print_line(to, STYLE_HEADING, "%s", table_text(table, row, MODULE));
    if (names)
        print_line(to, STYLE_PLAIN, "  names from %s", names);
    if (problem)
        print_line(to, STYLE_WARM, "  %s (%s)", names ? "some code has no name" : "no names",
                   problem);
    if (lines)
        print_line(to, STYLE_PLAIN, "  lines from %s", lines);
    else if (names && no_lines)
        print_line(to, STYLE_PLAIN, "  no lines (%s)", no_lines);
    if (problem)
        print_line(to, STYLE_PLAIN, "  fix: %s", table_text(table, row, FIX));
}

static void print(const struct rendering *to, const struct table *table)
{
    render_text(to, table);
    AUTO_MAP struct map printed = {0};
    for (uint32_t row = 0; row < table_row_count(table); row++)
        if (map_intern(&printed, table->keys.items[row], 0, row) == row)
            print_sources(to, table, row);
}

const struct view view_modules = {"modules", build, print, .compared = COMPARE_MODULES};
