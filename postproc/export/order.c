/* --format order: the symbols of the user's sampled functions, hottest first, for a linker. */
#include "postproc/export/export.h"
#include "postproc/profile/own_code.h"
#include "postproc/profile/sort.h"
#include "postproc/select/aggregate.h"

static void rows_of_symbols(void *context, const struct profile *profile, uint32_t location,
                            u32_vector *rows)
{
    (void)context;
    vector_push(rows, profile->locations.items[location].symbol);
}

bool export_is_for_build(const struct selection *selection, uint32_t function)
{
    const struct profile *profile = selection->profile;
    const struct profile_module *module =
        &profile->modules.items[profile->functions.items[function].module];
    return (module->info.kind == MODULE_USER || module->info.kind == MODULE_SHARED) &&
           selection_has_function(selection, function) &&
           (selection->query.filters.modules.count || own_code_has_module(module));
}

/* A line with a space or a # in it means something else to a linker. */
static bool is_plain(const char *name)
{
    for (; *name; name++)
        if ((unsigned char)*name <= ' ' || strchr("#@\x7f", *name))
            return false;
    return true;
}

struct error *export_order(const struct selection *selection, const struct view_settings *settings,
                           FILE *out)
{
    const struct profile *profile = selection->profile;
    AUTO(aggregate) struct aggregate *counts = aggregate_new(selection, rows_of_symbols, NULL);
    AUTO_VECTOR VECTOR(struct sort_item) order = {0};
    AUTO_STRING_POOL struct string_pool names = {0};
    aggregate_count_all(counts);
    vector_each (row, aggregate_rows(counts))
        vector_push(
            &order,
            (struct sort_item){~aggregate_total(counts, *row)[selection->sort_event].weight, *row});
    sort_items(order.items, order.count);
    vector_each (item, &order)
        item->key = ~aggregate_self(counts, item->value)[selection->sort_event].weight;
    sort_items(order.items, order.count);
    vector_each (item, &order) {
        const struct profile_symbol *symbol = &profile->symbols.items[item->value];
        if (symbol->mangled && is_plain(symbol->mangled) &&
            export_is_for_build(selection, symbol->function) &&
            selection_percent(selection, selection->sort_event, ~item->key) >= settings->limit &&
            (!settings->top || names.strings.count < settings->top))
            string_pool_add(&names, symbol->mangled);
    }
    vector_each (name, &names.strings)
        fprintf(out, "%s\n", *name);
    return names.strings.count
               ? NULL
               : error_new("no sample is in a named function of the program; "
                           "--view unresolved says why, and --module chooses a library");
}
