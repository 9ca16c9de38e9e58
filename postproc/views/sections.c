/* The classic report's second half: for each kind of code, its modules and their subroutines. */
#include "common/base/text.h"
#include "postproc/profile/sort.h"
#include "postproc/render/numbers.h"
#include "postproc/views/rows.h"
#include "postproc/views/summary.h"

static const struct part {
    const char *name, *heading;
    enum section section;
    enum module_kind kind;
    bool only_if_sampled;
} parts[] = {
    {"USER", "User Process", SECTION_USER, MODULE_USER},
    {"SH-LIBs", "Shared Object", SECTION_SHARED, MODULE_SHARED},
    {"KERNEL", "Kernel", SECTION_KERNEL, MODULE_KERNEL},
    {"KEX", "Kernel Ext", SECTION_KMOD, MODULE_KMOD},
    {"GENERATED", "Generated Code", SECTION_USER, MODULE_GENERATED, true},
    {"INTERPRETED", "Interpreted Code", SECTION_USER, MODULE_INTERPRETED, true},
    {"UNMAPPED", "Unmapped Code", SECTION_USER, MODULE_UNKNOWN, true},
};

/* One repetition of the tables. */
struct scope {
    const struct rendering *to;
    const char *whose;
    struct aggregate *modules, *functions;
    VECTOR(struct sort_item) subroutines; /* by module, and the heaviest first */
    u64_vector subroutine_modules;        /* the module of each */
};

static double percent_of(const struct scope *scope, const struct tally *tallies)
{
    const struct selection *selection = scope->to->selection;
    return selection_percent(selection, selection->sort_event,
                             tallies[selection->sort_event].weight);
}

static void add_count_columns(struct grid *grid, const struct rendering *to)
{
    if (to->settings->ticks)
        grid_add_column(grid, "Ticks", GRID_RIGHT);
    grid_add_column(grid, "%", GRID_RIGHT);
    if (to->selection->profile->has_stacks)
        grid_add_column(grid, "Total%", GRID_RIGHT);
    summary_add_event_columns(grid, to->selection->profile);
}

static void add_counts(struct grid *grid, const struct scope *scope,
                       const struct aggregate *aggregate, uint32_t row)
{
    const struct selection *selection = scope->to->selection;
    if (scope->to->settings->ticks)
        grid_count(grid, aggregate_self(aggregate, row)[selection->sort_event].samples);
    grid_percent(grid, percent_of(scope, aggregate_self(aggregate, row)));
    if (selection->profile->has_stacks)
        grid_percent(grid, percent_of(scope, aggregate_total(aggregate, row)));
    summary_event_cells(grid, selection, aggregate_self(aggregate, row));
}

/* Without stacks, a function that only holds inlined code would be a row of zeros. */
static bool is_listed(const struct scope *scope, uint32_t function)
{
    const struct selection *selection = scope->to->selection;
    bool sampled = selection->profile->has_stacks;
    for (size_t i = 0; i < selection->profile->events.count; i++)
        sampled |= aggregate_self(scope->functions, function)[i].samples > 0;
    return sampled && selection_has_function(selection, function);
}

static uint64_t deciding_weight(const struct scope *scope, uint32_t function)
{
    bool by_total = scope->to->settings->order == ORDER_TOTAL;
    return (by_total ? aggregate_total : aggregate_self)(scope->functions,
                                                         function)[scope->to->selection->sort_event]
        .weight;
}

static int compare_labels(const void *left, const void *right, void *profile)
{
    const struct profile_function *functions = ((const struct profile *)profile)->functions.items;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = strcmp(functions[a].label, functions[b].label);
    return order ? order : COMPARE(a, b);
}

static void order_subroutines(struct scope *scope)
{
    const struct selection *selection = scope->to->selection;
    size_t event = selection->sort_event;
    scope->subroutines.count = scope->subroutine_modules.count = 0;
    vector_each (function, aggregate_rows(scope->functions))
        if (is_listed(scope, *function))
            vector_push(
                &scope->subroutines,
                (struct sort_item){~aggregate_total(scope->functions, *function)[event].weight,
                                   *function});
    sort_items(scope->subroutines.items, scope->subroutines.count);
    vector_each (item, &scope->subroutines)
        item->key = ~deciding_weight(scope, item->value);
    sort_items(scope->subroutines.items, scope->subroutines.count);
    vector_each (item, &scope->subroutines)
        item->key = selection->profile->modules
                        .items[selection->profile->functions.items[item->value].module]
                        .code;
    sort_items(scope->subroutines.items, scope->subroutines.count);
    vector_each (item, &scope->subroutines)
        vector_push(&scope->subroutine_modules, item->key);
}

/* How many subroutines come before those of the module. */
static size_t subroutines_before(const struct scope *scope, uint32_t module)
{
    const u64_vector *modules = &scope->subroutine_modules;
    return module ? u64_count_at_most(modules->items, modules->count, module - 1) : 0;
}

static void add_subroutine(struct grid *grid, const struct scope *scope, uint32_t index)
{
    const struct profile *profile = scope->to->selection->profile;
    const struct profile_function *function = &profile->functions.items[index];
    grid_text(grid, function->label);
    add_counts(grid, scope, scope->functions, index);
    grid_text(grid, function->path ? text_base_name(function->path) : NULL);
    if (!scope->to->settings->ticks)
        return;
    if (function->symbol == PROFILE_NONE) {
        grid_text(grid, "inlined");
        grid_text(grid, NULL);
        return;
    }
    const struct profile_symbol *symbol = &profile->symbols.items[function->symbol];
    number_append_hex(grid_cell(grid, STYLE_PLAIN), symbol->start);
    grid_count(grid, symbol->end - symbol->start);
}

static void print_total(const struct scope *scope, enum style style, const char *what,
                        struct tally sum)
{
    const struct rendering *to = scope->to;
    fputc('\n', to->out);
    print_line(to, style, "Total %% For %s (%s) = %.2f", scope->whose, what,
               selection_percent(to->selection, to->selection->sort_event, sum.weight));
    if (to->settings->ticks)
        print_line(to, style, "Total Ticks For %s (%s) = %llu", scope->whose, what,
                   (unsigned long long)sum.samples);
}

static void print_subroutines(const struct scope *scope, uint32_t module)
{
    const struct rendering *to = scope->to;
    size_t event = to->selection->sort_event;
    AUTO_GRID struct grid grid = {.ruled = true};
    grid_add_column(&grid, "Subroutine", GRID_NAME);
    add_count_columns(&grid, to);
    grid_add_column(&grid, "Source", GRID_PATH);
    if (to->settings->ticks) {
        grid_add_column(&grid, "Address", GRID_RIGHT);
        grid_add_column(&grid, "Bytes", GRID_RIGHT);
    }
    size_t first = subroutines_before(scope, module), end = subroutines_before(scope, module + 1);
    AUTO_VECTOR u32_vector shown = {0};
    for (size_t i = first; i < end && i < scope->subroutines.count; i++) {
        uint32_t function = scope->subroutines.items[i].value;
        if (!summary_shows(to, i - first, deciding_weight(scope, function)))
            break;
        vector_push(&shown, function);
    }
    if (shown.count && to->settings->order == ORDER_NAME)
        qsort_r(shown.items, shown.count, sizeof *shown.items, compare_labels,
                (void *)to->selection->profile);
    vector_each (function, &shown)
        add_subroutine(&grid, scope, *function);
    if (!grid.cells.count)
        return;
    const char *path = to->selection->profile->modules.items[module].info.path;
    fputc('\n', to->out);
    print_line(to, STYLE_HEADING, "Profile: %s", path);
    print_total(scope, STYLE_PLAIN, path, aggregate_self(scope->modules, module)[event]);
    fputc('\n', to->out);
    grid_print(&grid, to);
}

static void print_part(const struct scope *scope, const struct part *part, bool even_if_empty)
{
    const struct rendering *to = scope->to;
    size_t event = to->selection->sort_event, shown = 0;
    AUTO_VECTOR VECTOR(struct sort_item) modules = {0};
    struct tally sum = {0};
    vector_each (module, aggregate_rows(scope->modules)) {
        if (to->selection->profile->modules.items[*module].info.kind != part->kind ||
            subroutines_before(scope, *module) == subroutines_before(scope, *module + 1))
            continue;
        struct tally self = aggregate_self(scope->modules, *module)[event];
        vector_push(&modules, (struct sort_item){~self.weight, *module});
        tally_add(&sum, self);
    }
    if (modules.count || even_if_empty)
        print_total(scope, STYLE_HEADING, part->name, sum);
    sort_items(modules.items, modules.count);
    AUTO_GRID struct grid grid = {.ruled = true};
    grid_add_column(&grid, part->heading, GRID_PATH);
    add_count_columns(&grid, to);
    for (; shown < modules.count && summary_shows(to, shown, ~modules.items[shown].key); shown++) {
        grid_text(&grid,
                  to->selection->profile->modules.items[modules.items[shown].value].info.path);
        add_counts(&grid, scope, scope->modules, modules.items[shown].value);
    }
    if (!shown)
        return;
    fputc('\n', to->out);
    grid_print(&grid, to);
    for (size_t i = 0; i < shown; i++)
        print_subroutines(scope, modules.items[i].value);
}

static void print_scope(struct scope *scope, const char *whose, bool even_if_empty)
{
    scope->whose = whose;
    order_subroutines(scope);
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++)
        if (scope->to->settings->sections & part->section)
            print_part(scope, part, even_if_empty && !part->only_if_sampled);
}

static char *describe_owner(const struct profile *profile, uint32_t owner, bool by_process)
{
    if (by_process) {
        const struct trc_process *process = &profile->processes.items[owner].facts;
        return must_format("%s[%u]", process->command, process->pid);
    }
    const struct trc_process *process = &profile_process_of(profile, owner)->facts;
    return must_format("%s[%u] Thread %s[%u]", process->command, process->pid,
                       profile->threads.items[owner].name, profile->threads.items[owner].tid);
}

static void repeat_for_each(struct scope *scope, bool by_process)
{
    const struct selection *selection = scope->to->selection;
    AUTO_GROUP_LISTS struct group_lists lists = group_lists_of(selection, by_process);
    size_t count = lists.owner_count;
    AUTO_FREE struct sort_item *order = must_calloc(count + 1, sizeof *order);
    for (uint32_t owner = 0; owner < count; owner++) {
        order[owner] = (struct sort_item){UINT64_MAX, owner};
        for (uint32_t i = lists.starts[owner]; i < lists.starts[owner + 1]; i++) {
            const struct profile_group *group = &selection->groups.items[lists.groups[i]];
            order[owner].key -=
                group->owner.event == selection->sort_event ? group->total.weight : 0;
        }
    }
    sort_items(order, count);
    for (size_t i = 0; i < count && summary_shows(scope->to, i, ~order[i].key); i++) {
        group_lists_count(&lists, order[i].value, scope->modules);
        group_lists_count(&lists, order[i].value, scope->functions);
        AUTO_FREE char *whose = describe_owner(selection->profile, order[i].value, by_process);
        print_scope(scope, whose, false);
    }
}

void summary_print_sections(const struct rendering *to)
{
    AUTO(aggregate)
    struct aggregate *modules = aggregate_new(to->selection, aggregate_by_module, NULL);
    AUTO(aggregate)
    struct aggregate *functions = aggregate_new(to->selection, aggregate_by_function, NULL);
    struct scope scope = {.to = to, .modules = modules, .functions = functions};
    bool by_process = to->settings->per_process;
    aggregate_count_all(modules);
    aggregate_count_all(functions);
    print_scope(&scope, by_process ? "All Selected Processes" : "All Processes", true);
    if (by_process)
        repeat_for_each(&scope, true);
    if (to->settings->per_thread)
        repeat_for_each(&scope, false);
    vector_free(&scope.subroutines);
    vector_free(&scope.subroutine_modules);
}
