/*
 * --format llvm-profile: LLVM's text format for sample profiles. A basic block's count is its
 * samples for each instruction, and a line's count is the highest of its blocks'.
 */
#include <inttypes.h>

#include "common/base/text.h"
#include "postproc/annotate/listing.h"
#include "postproc/export/export.h"
#include "postproc/profile/advice.h"

#define COUNT_SCALE 100
#define NO_NODE UINT32_MAX
#define BUILD_OPTIONS "clang -O2 -gline-tables-only -fdebug-info-for-profiling"

/* A function, or a copy that was inlined at a place of its parent; or, without a name, a line. */
struct node {
    const char *name;
    uint32_t parent;
    uint32_t place; /* the line's distance from the function's first, and its discriminator */
    uint64_t count;
};

struct writer {
    VECTOR(struct node) nodes;
    struct map indexes;
    struct string_pool names;
    struct syms_lines lines;
    uint64_t written, of_old_snapshot, of_gcc; /* weights */
};

static void writer_free(struct writer *writer)
{
    vector_free(&writer->nodes);
    map_free(&writer->indexes);
    string_pool_free(&writer->names);
    vector_free(&writer->lines.frames);
}

/* A discriminator is three numbers: a base, how often the code was duplicated, and a copy's id. */
static uint32_t take_component(uint32_t *discriminator)
{
    uint32_t bits = *discriminator;
    *discriminator >>= bits & 1 ? 1 : bits & 0x40 ? 14 : 7;
    if (bits & 1)
        return 0;
    return (bits >> 1 & 0x1f) | (bits & 0x40 ? bits >> 2 & 0xfe0 : 0);
}

static uint32_t node_of(struct writer *writer, uint32_t parent, uint32_t place, const char *name)
{
    uint32_t number = string_pool_add(&writer->names, name), next = (uint32_t)writer->nodes.count;
    uint32_t index = map_intern(&writer->indexes, map_pair(parent, place), number, next);
    if (index == next)
        vector_push(&writer->nodes,
                    (struct node){string_pool_get(&writer->names, number), parent, place});
    return index;
}

static bool is_usable(const struct syms_lines *lines)
{
    vector_each (frame, &lines->frames)
        if (!frame->name || !frame->decl_line || frame->name[strcspn(frame->name, " \t\r\n")])
            return false;
    return lines->frames.count;
}

static void add_instruction(struct writer *writer, uint64_t count)
{
    const struct syms_lines *lines = &writer->lines;
    uint32_t node = NO_NODE, place = 0, discriminator = 0;
    for (size_t i = lines->frames.count; i-- > 0;) {
        const struct syms_frame *frame = &lines->frames.items[i];
        node = node_of(writer, node, place, frame->name);
        writer->nodes.items[node].count += count;
        discriminator = frame->discriminator;
        place = (frame->line - frame->decl_line) << 16 | take_component(&discriminator);
    }
    uint32_t copies = take_component(&discriminator);
    node = node_of(writer, node, place, NULL);
    struct node *line = &writer->nodes.items[node];
    line->count = MAX_OF(line->count, count * MAX_OF(copies, 1));
}

static void add_listing(struct writer *writer, const struct listing *listing,
                        const struct tally *tallies, double period)
{
    const uint32_t *starts = listing->graph.block_starts.items;
    struct syms_lines *lines = &writer->lines;
    for (size_t block = 0; block < listing->graph.block_count; block++) {
        uint64_t weight = 0;
        for (uint32_t i = starts[block]; i < starts[block + 1]; i++)
            weight += tallies[i].weight;
        double count = COUNT_SCALE * (double)weight / period / (starts[block + 1] - starts[block]);
        for (uint32_t i = starts[block]; i < starts[block + 1]; i++) {
            const struct instruction *instruction = &listing->routine.instructions.items[i];
            if (instruction->flow == FLOW_DATA ||
                !syms_find_lines(listing->source.syms, instruction->address, listing->source.time,
                                 lines))
                continue;
            writer->of_old_snapshot += lines->has_compiler_facts ? 0 : tallies[i].weight;
            if (!is_usable(lines))
                continue;
            add_instruction(writer, (uint64_t)count);
            writer->written += tallies[i].weight;
            writer->of_gcc +=
                lines->producer && text_starts_with(lines->producer, "GNU") ? tallies[i].weight : 0;
        }
    }
}

/* Siblings come together: functions by weight, then lines before inlined calls, each by place. */
static int compare_nodes(const void *left, const void *right, void *context)
{
    const struct node *nodes = context;
    const struct node *a = &nodes[*(const uint32_t *)left], *b = &nodes[*(const uint32_t *)right];
    int order = COMPARE(map_pair(a->parent, a->name != NULL), map_pair(b->parent, b->name != NULL));
    if (!order)
        order = a->parent == NO_NODE ? COMPARE(b->count, a->count) : COMPARE(a->place, b->place);
    return order || !a->name || !b->name ? order : strcmp(a->name, b->name);
}

struct printer {
    const struct node *nodes;
    const uint32_t *order;
    size_t count;
    struct map first_child; /* a place in `order` */
    FILE *out;
};

static void print_children(const struct printer *printer, uint32_t parent, int depth)
{
    for (size_t at = map_get(&printer->first_child, parent, 0);
         at < printer->count && printer->nodes[printer->order[at]].parent == parent; at++) {
        const struct node *node = &printer->nodes[printer->order[at]];
        if (depth)
            fprintf(printer->out, node->place & 0xffff ? "%*s%u.%u: " : "%*s%u: ", depth, "",
                    node->place >> 16, node->place & 0xffff);
        fprintf(printer->out, "%s%s%" PRIu64 "%s\n", node->name ? node->name : "",
                node->name ? ":" : "", node->count, depth ? "" : ":0");
        if (node->name)
            print_children(printer, printer->order[at], depth + 1);
    }
}

static void print_nodes(const struct writer *writer, FILE *out)
{
    size_t count = writer->nodes.count;
    AUTO_FREE uint32_t *order = must_calloc(count + 1, sizeof *order);
    struct printer printer = {writer->nodes.items, order, count, .out = out};
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_nodes, writer->nodes.items);
    for (uint32_t i = 0; i < count; i++)
        map_intern(&printer.first_child, printer.nodes[order[i]].parent, 0, i);
    print_children(&printer, NO_NODE, 0);
    map_free(&printer.first_child);
}

static struct error *explain_gaps(const struct writer *writer, const struct selection *selection,
                                  uint64_t wanted, bool has_code)
{
    AUTO_BUFFER struct buffer trace = {0};
    const char *origin = selection->profile->runs.items->origin;
    advice_append_file(&trace, origin ? origin : "TRACE");
    if (writer->of_old_snapshot > writer->written)
        return error_new(
            "the snapshot is from an older gensyms, which kept no discriminators; make it "
            "again with `gensyms -t %s`, and -S DIR if the program is elsewhere now",
            buffer_text(&trace));
    if (wanted && !has_code)
        return error_new("the snapshot has no machine code to find basic blocks in; make it again "
                         "with `gensyms -t %s`, and without --no-code",
                         buffer_text(&trace));
    if (!writer->written)
        return error_new(
            "no sample is in code that has what the compiler needs; build with " BUILD_OPTIONS
            ", and record again");
    if (writer->written < wanted - wanted / 10)
        warnings_add(selection->warnings,
                     "%.0f%% of the program's samples are left out, since their code was not built "
                     "with " BUILD_OPTIONS,
                     100 - 100 * (double)writer->written / (double)wanted);
    if (writer->of_gcc)
        warnings_add(selection->warnings,
                     "gcc built this code, so its lines have no discriminators for clang; build "
                     "with " BUILD_OPTIONS " for a better profile");
    return NULL;
}

struct error *export_llvm_profile(const struct selection *selection,
                                  const struct view_settings *settings, FILE *out)
{
    (void)settings;
    const struct profile *profile = selection->profile;
    uint32_t event = selection_cpu_or_sort_event(selection);
    struct tally total = selection->events[event].total;
    AUTO(aggregate) struct aggregate *counts = location_aggregate(selection);
    AUTO_FREE bool *is_listed = must_calloc(profile->functions.count + 1, sizeof *is_listed);
    AUTO_VECTOR u32_vector functions = {0};
    uint64_t wanted = 0;
    vector_each (location, aggregate_rows(counts)) {
        uint32_t holder = location_holder(profile, *location);
        uint64_t weight = aggregate_self(counts, *location)[event].weight;
        if (!weight || !export_is_for_build(selection, holder))
            continue;
        if (!is_listed[holder])
            vector_push(&functions, holder);
        is_listed[holder] = true;
        wanted += weight;
    }
    AUTO_LISTINGS struct listings listings;
    listings_build(selection, selection->warnings, &functions, &listings);
    CLEANUP(writer_free) struct writer writer = {0};
    AUTO_FREE struct tally **tallies = listings_weigh(&listings, event);
    for (size_t i = 0; i < listings.all.count; i++) {
        add_listing(&writer, listings.all.items[i], tallies[i],
                    (double)total.weight / (double)total.samples);
        free(tallies[i]);
    }
    TRY(explain_gaps(&writer, selection, wanted, listings.all.count));
    print_nodes(&writer, out);
    return NULL;
}
