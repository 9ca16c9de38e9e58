/* Folded stacks: "process;outer;inner COUNT", the input of flamegraph.pl and its successors. */
#include "common/base/text.h"
#include "postproc/export/export.h"
#include "postproc/export/stacks.h"
#include "postproc/render/units.h"
#include "postproc/select/selection.h"

/* Stacks that read the same are one node, whatever their addresses. */
struct node {
    uint32_t parent, name;
};

struct line {
    uint32_t process, node;
    uint64_t count;
};

struct folding {
    const struct selection *selection;
    struct string_pool names;
    VECTOR(struct node) nodes;
    struct map node_index;
    VECTOR(struct line) lines;
    struct map line_index;
    struct buffer printable, scratch;
};

static void folding_free(struct folding *folding)
{
    string_pool_free(&folding->names);
    vector_free(&folding->nodes);
    map_free(&folding->node_index);
    vector_free(&folding->lines);
    map_free(&folding->line_index);
    buffer_free(&folding->printable);
    buffer_free(&folding->scratch);
}

/* Beside what is unprintable, escapes the separator, and a space that would start a count. */
static uint32_t add_name(struct folding *folding, const char *name)
{
    folding->printable.size = folding->scratch.size = 0;
    text_append_printable(&folding->printable, name && *name ? name : "[unknown]");
    for (const char *at = buffer_text(&folding->printable); *at; at++) {
        if (*at == ';' || (*at == ' ' && !at[1 + strspn(at + 1, "0123456789.")]))
            buffer_printf(&folding->scratch, "\\x%02x", *at);
        else
            buffer_put_u8(&folding->scratch, *at);
    }
    return string_pool_add(&folding->names, buffer_text(&folding->scratch));
}

static uint32_t add_node(struct folding *folding, uint32_t parent, uint32_t name)
{
    uint32_t node = map_intern(&folding->node_index, parent, name, folding->nodes.count);
    if (node == folding->nodes.count)
        vector_push(&folding->nodes, (struct node){parent, name});
    return node;
}

/* Returns each stack's node. */
static uint32_t *fold_stacks(struct folding *folding)
{
    const struct profile *profile = folding->selection->profile;
    AUTO_FREE uint32_t *names = must_calloc(profile->functions.count, sizeof *names);
    for (size_t i = 0; i < profile->functions.count; i++)
        names[i] = add_name(folding, profile->functions.items[i].label);

    uint32_t *nodes = must_calloc(profile->stacks.count + PROFILE_STACK_FIRST, sizeof *nodes);
    nodes[PROFILE_STACK_ROOT] = add_node(folding, PROFILE_NONE, 0);
    nodes[PROFILE_STACK_CUT] = add_node(folding, 0, add_name(folding, STACKS_CUT_LABEL));
    for (size_t stack = PROFILE_STACK_FIRST; stack < profile->stacks.count; stack++) {
        const struct profile_location *location = stacks_location(profile, stack);
        uint32_t node = nodes[profile_parent(profile, stack)];
        for (size_t i = location->frame_count; i--;)
            node = add_node(folding, node, names[profile_frames(profile, location)[i].function]);
        nodes[stack] = node;
    }
    return nodes;
}

static uint32_t add_process_name(struct folding *folding, uint32_t thread_index, bool per_thread)
{
    const struct profile_thread *thread = &folding->selection->profile->threads.items[thread_index];
    const struct trc_process *process =
        &folding->selection->profile->processes.items[thread->process].facts;
    if (!per_thread)
        return add_name(folding, process->command);
    AUTO_FREE char *name = must_format("%s-%u/%u", thread->name ? thread->name : "[unknown]",
                                       process->pid, thread->tid);
    return add_name(folding, name);
}

static void count_lines(struct folding *folding, bool per_thread, bool by_weight)
{
    const struct selection *selection = folding->selection;
    AUTO_FREE uint32_t *nodes = fold_stacks(folding);
    vector_each (group, &selection->groups) {
        if (group->owner.event != selection->sort_event)
            continue;
        uint32_t process = add_process_name(folding, group->owner.thread, per_thread);
        struct tallies each = selection_tallies(selection, group);
        while (tallies_next(&each)) {
            uint32_t node = nodes[each.stack];
            uint32_t line = map_intern(&folding->line_index, process, node, folding->lines.count);
            if (line == folding->lines.count)
                vector_push(&folding->lines, (struct line){process, node});
            folding->lines.items[line].count += by_weight ? each.tally.weight : each.tally.samples;
        }
    }
}

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return COMPARE(map_pair(a->process, a->node), map_pair(b->process, b->node));
}

static void print_lines(struct folding *folding, FILE *out)
{
    AUTO_VECTOR u32_vector path = {0};
    struct buffer *text = &folding->scratch;
    vector_sort(&folding->lines, compare_lines);
    vector_each (line, &folding->lines) {
        for (uint32_t node = line->node; node; node = folding->nodes.items[node].parent)
            vector_push(&path, folding->nodes.items[node].name);
        text->size = 0;
        buffer_append_text(text, string_pool_get(&folding->names, line->process));
        while (path.count) {
            buffer_put_u8(text, ';');
            buffer_append_text(text, string_pool_get(&folding->names, path.items[--path.count]));
        }
        buffer_printf(text, " %llu\n", (unsigned long long)line->count);
        fwrite(text->data, 1, text->size, out);
    }
}

struct error *export_folded(const struct selection *selection, const struct view_settings *settings,
                            FILE *out)
{
    const struct profile *profile = selection->profile;
    if (!profile->events.count)
        return NULL;
    const struct profile_event *event = &profile->events.items[selection->sort_event];
    bool by_weight = !stacks_weigh_equally(selection, selection->sort_event);
    if (profile->events.count > 1 && !settings->event_was_chosen)
        warnings_add(selection->warnings,
                     "folded stacks hold one event, here %s; --sort-event picks another",
                     event->name);
    if (by_weight)
        warnings_add(selection->warnings,
                     "the samples of %s differ in period, so the folded counts are %s", event->name,
                     unit_of(event)->name);

    CLEANUP(folding_free) struct folding folding = {.selection = selection};
    count_lines(&folding, settings->per_thread, by_weight);
    print_lines(&folding, out);
    return NULL;
}
