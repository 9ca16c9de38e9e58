/* The unresolved view: each range of code without a name, with the reason and the fix. */
#include "postproc/profile/explain.h"
#include "postproc/render/grid.h"
#include "postproc/views/rows.h"

enum {
    MODULE,
    START,
    END,
    PID,
    COMMAND,
    REASON,
    DETAIL,
    FIX,
};

static const struct column_spec columns[] = {
    {"module", "Module", COLUMN_TEXT, COLUMN_SHRINKS},
    {"start", "Start", COLUMN_ADDRESS},
    {"end", "End", COLUMN_ADDRESS},
    {"pid", "PID", COLUMN_INTEGER, COLUMN_OPTIONAL},
    {"command", "Process", COLUMN_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS},
    {"reason", "Reason", COLUMN_TEXT},
    {"detail", NULL, COLUMN_TEXT},
    {"fix", NULL, COLUMN_TEXT},
};

struct unresolved {
    struct explanation *explanations; /* by module, once asked for */
    struct map processes;             /* by run and pid; after an exec, the last */
};

static void rows_of(void *context, const struct profile *profile, uint32_t location,
                    u32_vector *rows)
{
    (void)context;
    const struct profile_symbol *symbol =
        &profile->symbols.items[profile->locations.items[location].symbol];
    vector_push(rows, symbol->name ? PROFILE_NONE : symbol->function);
}

static void describe(const struct row_source *source, struct table *table, size_t row)
{
    const struct selection *selection = source->selection;
    const struct profile *profile = selection->profile;
    struct unresolved *unresolved = source->context;
    uint32_t function = table->keys.items[row], index = profile->functions.items[function].module;
    const struct profile_module *module = &profile->modules.items[index];
    struct explanation *why = &unresolved->explanations[index];
    if (why->reason == REASON_NONE)
        *why = explain_unnamed(profile, index, selection->texts);
    table_set_text(table, row, MODULE, module->name);
    rows_set_range(profile, table, row, START, function);
    uint32_t process = map_get(&unresolved->processes, module->run, module->pid);
    if (module->pid)
        table_set_integer(table, row, PID, module->pid);
    if (module->pid && process != MAP_NONE)
        table_set_text(table, row, COMMAND, profile->processes.items[process].facts.command);
    table_set_text(table, row, REASON, unnamed_reason_name(why->reason));
    table_set_text(table, row, DETAIL, why->detail);
    table_set_text(table, row, FIX, why->fix);
}

static void build(const struct selection *selection, const struct view_settings *settings,
                  struct table *table)
{
    const struct profile *profile = selection->profile;
    AUTO_FREE struct explanation *explanations =
        must_calloc(profile->modules.count, sizeof *explanations);
    struct unresolved unresolved = {explanations};
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = &profile->processes.items[i];
        *map_at(&unresolved.processes, process->run, process->facts.pid) = i;
    }
    AUTO(aggregate) struct aggregate *counts = aggregate_new(selection, rows_of, NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    rows_fill(&(struct row_source){counts, &unresolved, NULL, describe, selection, settings},
              table);
    map_free(&unresolved.processes);
    if (!table_row_count(table) && !view_why_empty(selection))
        table_note(table, "Every sample that was selected has a name.");
}

static void print(const struct rendering *to, const struct table *table)
{
    render_text(to, table);
    AUTO_MAP struct map printed = {0};
    for (uint32_t row = 0; row < table_row_count(table); row++) {
        uint32_t module = to->selection->profile->functions.items[table->keys.items[row]].module;
        if (map_intern(&printed, module, 0, row) != row)
            continue;
        fputc('\n', to->out);
        print_line(to, STYLE_HEADING, "%s (%s)",
                   to->selection->profile->modules.items[module].info.path,
                   table_text(table, row, REASON));
        print_line(to, STYLE_PLAIN, "  why: %s", table_text(table, row, DETAIL));
        print_line(to, STYLE_PLAIN, "  fix: %s", table_text(table, row, FIX));
    }
}

const struct view view_unresolved = {"unresolved", build, print, VIEW_EXPLAINS_UNNAMED};
