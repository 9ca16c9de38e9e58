#include "postproc/html/verdicts.h"

#include "postproc/compare/changes.h"

static void append_change(const struct change *change, struct json *out)
{
    json_number(out, "base", change->means[SIDE_BASE]);
    json_number(out, "now", change->means[SIDE_NEW]);
    json_flag(out, "significant", change->significant);
}

static void append_functions(struct catalog *catalog, const struct view_settings *settings,
                             uint32_t event, struct json *out)
{
    AUTO_CHANGES struct changes changes =
        changes_of(catalog->comparison, settings, COMPARE_FUNCTIONS, event);
    json_object(out, "total");
    append_change(&changes.total, out);
    json_end(out);
    json_array(out, "functions");
    vector_each (pair, &changes.order) {
        const struct change *change = &changes.rows.items[*pair];
        if (change->means[SIDE_BASE] + change->means[SIDE_NEW] == 0)
            continue;
        json_object(out, NULL);
        json_integer(out, "fn", catalog_pair(catalog, *pair));
        append_change(change, out);
        json_end(out);
    }
    json_end(out);
}

static void append_calls(struct catalog *catalog, const struct view_settings *settings,
                         uint32_t event, struct json *out)
{
    AUTO_CHANGES struct changes changes =
        changes_of(catalog->comparison, settings, COMPARE_CALLS, event);
    vector_each (row, &changes.order) {
        struct edge edge = changes.edges.list.items[*row];
        if (!changes.rows.items[*row].significant)
            continue;
        int64_t caller = edge.caller == EDGE_FROM_CUT ? CATALOG_CUT : -1;
        json_array(out, NULL);
        json_integer(out, NULL,
                     edge_has_caller(edge) ? (int64_t)catalog_pair(catalog, edge.caller) : caller);
        json_integer(out, NULL, catalog_pair(catalog, edge.callee));
        json_integer(out, NULL, changes.rows.items[*row].delta > 0 ? 1 : -1);
        json_end(out);
    }
}

static bool always_has_stacks(const struct selection *selection)
{
    vector_each (run, &selection->profile->runs)
        if (run->facts.stacks == TRC_STACKS_NONE)
            return false;
    return true;
}

/* Who lacks them, or NULL. */
static const char *side_without_stacks(const struct comparison *comparison)
{
    bool run = always_has_stacks(comparison->selections[SIDE_NEW]);
    if (!always_has_stacks(comparison->selections[SIDE_BASE]))
        return run ? "base" : "both";
    return run ? NULL : "new";
}

static void append_subjects(struct catalog *catalog, struct json *out)
{
    const struct matches *matches = &catalog->comparison->matching.functions;
    json_array(out, "subjects");
    json_integer(out, NULL, CATALOG_CUT);
    for (size_t i = CATALOG_CUT + 1; i < catalog->functions.count; i++) {
        struct catalog_entry entry = catalog->functions.items[i];
        enum side side = entry.side == &catalog->run ? SIDE_NEW : SIDE_BASE;
        json_integer(out, NULL, catalog_pair(catalog, matches->pair_of[side][entry.index]));
    }
    json_end(out);
}

void verdicts_append(struct catalog *catalog, const struct view_settings *settings,
                     struct json *out)
{
    const struct comparison *comparison = catalog->comparison;
    const char *flat = side_without_stacks(comparison);
    json_object(out, "comparison");
    json_integer(out, "runs", comparison->repetitions[SIDE_NEW].count);
    json_integer(out, "baseRuns", comparison->repetitions[SIDE_BASE].count);
    json_text(out, "withoutStacks", flat);
    json_array(out, "events");
    for (uint32_t event = 0; event < catalog->run.selection->profile->events.count; event++) {
        uint32_t base = comparison->base_events[event];
        if (base == PROFILE_NONE || !catalog->base.selection->events[base].total.weight ||
            !catalog->run.selection->events[event].total.weight) {
            json_literal(out, NULL, "null");
            continue;
        }
        json_object(out, NULL);
        append_functions(catalog, settings, event, out);
        json_array(out, "calls");
        if (!flat)
            append_calls(catalog, settings, event, out);
        json_end(out);
        json_end(out);
    }
    json_end(out);
    append_subjects(catalog, out);
    json_end(out);
}
