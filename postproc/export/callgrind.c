/*
 * The callgrind format, for callgrind_annotate and KCachegrind. Both take a function's inclusive
 * cost to be the sum of the calls to it, so every stack starts with a call from a made-up root,
 * and only the outermost call of a recursive function carries the cost.
 */
#include <ctype.h>
#include <inttypes.h>

#include "common/base/text.h"
#include "postproc/export/export.h"
#include "postproc/export/stacks.h"
#include "postproc/render/units.h"
#include "postproc/select/selection.h"

#define UNKNOWN "???"

/* Functions past the profile's own. */
enum {
    MADE_UP_ROOT,
    MADE_UP_CUT,
    MADE_UP_COUNT,
};

/* A line's own cost or, with a callee, that of its calls to it. */
struct cost {
    struct profile_frame at;
    uint32_t callee;
    uint32_t index; /* into `weights`, in steps of the event count */
    uint64_t samples;
};

struct graph {
    const struct selection *selection;
    VECTOR(struct cost) costs;
    u64_vector weights;
    struct map cost_index;
    struct string_pool paths;
};

static void graph_free(struct graph *graph)
{
    vector_free(&graph->costs);
    vector_free(&graph->weights);
    map_free(&graph->cost_index);
    string_pool_free(&graph->paths);
}

/* The cost is that of the nodes from `first` to `end`. */
static void add_cost(struct graph *graph, struct profile_frame at, uint32_t callee, size_t first,
                     size_t end, bool weighs)
{
    const struct call_tree *tree = &graph->selection->tree;
    size_t event_count = tree->events;
    uint64_t samples = 0;
    for (size_t event = 0; event < event_count; event++)
        samples += call_tree_between(tree, first, end, event).samples;
    if (!samples)
        return;
    uint64_t place = map_pair(string_pool_add(&graph->paths, at.path), at.line);
    uint32_t index =
        map_intern(&graph->cost_index, map_pair(at.function, callee), place, graph->costs.count);
    if (index == graph->costs.count) {
        vector_push(&graph->costs, (struct cost){.at = at, .callee = callee, .index = index});
        vector_resize(&graph->weights, graph->weights.count + event_count);
    }
    graph->costs.items[index].samples += samples;
    for (size_t event = 0; weighs && event < event_count; event++)
        graph->weights.items[index * event_count + event] +=
            call_tree_between(tree, first, end, event).weight;
}

/* Level 0 is the innermost. */
static struct profile_frame frame_of(const struct profile *profile, uint32_t stack, size_t level)
{
    if (stack >= PROFILE_STACK_FIRST)
        return profile_frames(profile, stacks_location(profile, stack))[level];
    size_t made_up = stack == PROFILE_STACK_CUT ? MADE_UP_CUT : MADE_UP_ROOT;
    return (struct profile_frame){.function = profile->functions.count + made_up};
}

static void graph_build(struct graph *graph)
{
    const struct profile *profile = graph->selection->profile;
    const struct call_tree *tree = &graph->selection->tree;
    /* Where each function's outermost call ends. */
    AUTO_FREE size_t *active_until =
        must_calloc(profile->functions.count + MADE_UP_COUNT, sizeof *active_until);
    for (size_t node = 1; node < tree->nodes.count; node++) {
        struct call_node at = tree->nodes.items[node];
        add_cost(graph, frame_of(profile, at.stack, 0), PROFILE_NONE, node, node + 1, true);
        struct profile_frame caller = frame_of(profile, profile_parent(profile, at.stack), 0);
        size_t levels =
            at.stack == PROFILE_STACK_CUT ? 1 : profile->locations.items[at.location].frame_count;
        while (levels--) {
            struct profile_frame callee = frame_of(profile, at.stack, levels);
            bool outermost = node >= active_until[callee.function];
            if (outermost)
                active_until[callee.function] = at.end;
            add_cost(graph, caller, callee.function, node, at.end, outermost);
            caller = callee;
        }
    }
}

static int compare_costs(const void *left, const void *right)
{
    const struct cost *a = left, *b = right;
    if (a->at.function != b->at.function)
        return COMPARE(a->at.function, b->at.function);
    if (a->at.path != b->at.path)
        return strcmp(a->at.path ? a->at.path : "", b->at.path ? b->at.path : "");
    return COMPARE(map_pair(a->at.line, a->callee), map_pair(b->at.line, b->callee));
}

/* The format numbers the names of each kind apart. */
struct printer {
    const struct selection *selection;
    FILE *out;
    struct string_pool objects, files, functions;
    struct buffer printable;
};

static void printer_free(struct printer *printer)
{
    string_pool_free(&printer->objects);
    string_pool_free(&printer->files);
    string_pool_free(&printer->functions);
    buffer_free(&printer->printable);
}

static const char *printable(struct printer *printer, const char *text)
{
    printer->printable.size = 0;
    text_append_printable(&printer->printable, text && text[strspn(text, " ")] ? text : UNKNOWN);
    return buffer_text(&printer->printable);
}

static void print_name(struct printer *printer, const char *key, struct string_pool *seen,
                       const char *text)
{
    size_t known = seen->strings.count;
    const char *name = printable(printer, text);
    uint32_t id = string_pool_add(seen, name);
    fprintf(printer->out, "%s=(%u)%s%s\n", key, id, id > known ? " " : "", id > known ? name : "");
}

/* Returns the function's file. */
static const char *print_function(struct printer *printer, uint32_t index, bool is_callee)
{
    const struct profile *profile = printer->selection->profile;
    const char *object = NULL, *path = NULL;
    const char *name =
        index == profile->functions.count + MADE_UP_CUT ? STACKS_CUT_LABEL : "[root]";
    if (index < profile->functions.count) {
        const struct profile_function *function = &profile->functions.items[index];
        object = profile->modules.items[function->module].info.path;
        path = function->path;
        name = function->label;
    }
    print_name(printer, is_callee ? "cob" : "ob", &printer->objects, object);
    print_name(printer, is_callee ? "cfi" : "fl", &printer->files, path);
    print_name(printer, is_callee ? "cfn" : "fn", &printer->functions, name);
    return path;
}

/* An event's short name is one word that starts with a letter. */
static char *event_word(const char *name, size_t index, struct string_pool *taken)
{
    char *word = must_format("%s%s", isalpha((unsigned char)*name) ? "" : "e", name);
    for (char *at = word; *at; at++)
        if ((unsigned char)*at > 127 || !isalnum((unsigned char)*at))
            *at = '_';
    while (string_pool_find(taken, word)) {
        AUTO_FREE char *shorter = word;
        word = must_format("%s_%zu", shorter, index);
    }
    string_pool_add(taken, word);
    return word;
}

static void print_header(struct printer *printer, const struct graph *graph)
{
    const struct selection *selection = printer->selection;
    const struct profile *profile = selection->profile;
    FILE *out = printer->out;
    fputs("# callgrind format\nversion: 1\ncreator: tprof\n", out);
    if (profile->runs.count)
        fprintf(out, "cmd: %s\n", printable(printer, profile->runs.items[0].facts.command));
    vector_each (warning, &selection->warnings->texts.strings)
        fprintf(out, "desc: Warning: %s\n", printable(printer, *warning));
    fputs("positions: line\n", out);

    AUTO_STRING_POOL struct string_pool words = {0};
    vector_each (event, &profile->events) {
        AUTO_FREE char *word = event_word(event->name, event - profile->events.items, &words);
        fprintf(out, "event: %s : %s%s\n", word, printable(printer, event->name),
                unit_of(event)->suffix);
    }
    fputs("events:", out);
    vector_each (word, &words.strings)
        fprintf(out, " %s", *word);
    fputs("\nsummary:", out);
    for (size_t event = 0; event < profile->events.count; event++) {
        uint64_t sum = 0;
        vector_each (cost, &graph->costs)
            if (cost->callee == PROFILE_NONE)
                sum += graph->weights.items[cost->index * profile->events.count + event];
        fprintf(out, " %" PRIu64, sum);
    }
    fputc('\n', out);
}

static void print_costs(struct printer *printer, const struct graph *graph)
{
    size_t event_count = printer->selection->profile->events.count;
    uint32_t function = PROFILE_NONE;
    const char *home = NULL, *current = NULL;
    vector_each (cost, &graph->costs) {
        if (cost->at.function != function) {
            fputc('\n', printer->out);
            function = cost->at.function;
            home = current = print_function(printer, function, false);
        }
        const char *path = cost->at.path ? cost->at.path : home;
        if (path != current)
            print_name(printer, path == home ? "fe" : "fi", &printer->files, path);
        current = path;
        if (cost->callee != PROFILE_NONE) {
            print_function(printer, cost->callee, true);
            fprintf(printer->out, "calls=%" PRIu64 " 0\n", cost->samples);
        }
        fprintf(printer->out, "%u", cost->at.line);
        for (size_t event = 0; event < event_count; event++)
            fprintf(printer->out, " %" PRIu64,
                    graph->weights.items[cost->index * event_count + event]);
        fputc('\n', printer->out);
    }
}

struct error *export_callgrind(const struct selection *selection,
                               const struct view_settings *settings, FILE *out)
{
    (void)settings;
    selection_collect_warnings(selection);
    CLEANUP(graph_free) struct graph graph = {.selection = selection};
    graph_build(&graph);
    vector_sort(&graph.costs, compare_costs);

    CLEANUP(printer_free) struct printer printer = {.selection = selection, .out = out};
    print_header(&printer, &graph);
    print_costs(&printer, &graph);
    return NULL;
}
