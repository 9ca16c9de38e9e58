/* The overview's section about memory. */
#include <math.h>

#include "common/base/text.h"
#include "postproc/overview/overview.h"
#include "postproc/profile/own_code.h"
#include "postproc/render/grid.h"
#include "postproc/select/heap.h"

#define QUARTERS 4
/* A holder that keeps growing has at least this part of its bytes from each later quarter. */
#define QUARTER_SHARE_MIN 0.1
#define GROWTH_SAMPLES_MIN 10
/* What a program's code, libraries and stacks usually stay under. */
#define USUAL_REST (32 << 20)

struct holder {
    struct tally live;
    uint64_t quarters[QUARTERS];
};

/* Samples are independent, so n of them are off by 1/sqrt(n); large blocks by less. */
static void append_amount(struct buffer *text, const struct selection *selection, const char *name,
                          const char *after)
{
    uint32_t event = heap_event(selection->profile, name);
    struct tally total = event == PROFILE_NONE ? (struct tally){0} : selection->events[event].total;
    text_append_size(text, total.weight);
    buffer_append_text(text, after);
    if (total.samples && strcmp(name, TRC_HEAP_ALLOCATED) != 0)
        buffer_printf(text, " (+-%.0f%%)", fmax(1, 200 / sqrt((double)total.samples)));
}

static void print_resident(const struct rendering *to)
{
    struct heap_history history = heap_history_of(to->selection);
    if (!history.run)
        return;
    uint64_t heap = history.heap[history.highest], resident = history.most_resident;
    AUTO_BUFFER struct buffer text = {0};
    buffer_append_text(&text, "Resident: at most ");
    text_append_size(&text, resident);
    buffer_append_text(&text, ", beside ");
    text_append_size(&text, heap);
    buffer_printf(&text, " of heap at %.2f s", (double)history.highest * history.step);
    if (to->selection->profile->runs.count > 1)
        buffer_append_text(&text, ", in the largest run");
    bool is_elsewhere = resident > 2 * heap + USUAL_REST;
    print_line(to, is_elsewhere ? STYLE_WARM : STYLE_PLAIN, "%s%s", buffer_text(&text),
               is_elsewhere ? "; most is not heap, but mapped, or freed and not given back" : "");
}

static bool keeps_growing(const struct holder *holder)
{
    for (size_t i = 1; i < QUARTERS; i++)
        if ((double)holder->quarters[i] < QUARTER_SHARE_MIN * (double)holder->live.weight)
            return false;
    return holder->live.samples >= GROWTH_SAMPLES_MIN;
}

static void print_growth(const struct rendering *to)
{
    const struct selection *selection = to->selection;
    const struct profile *profile = selection->profile;
    AUTO_FREE uint32_t *own = own_code_of_stacks(profile);
    AUTO_FREE struct holder *holders = must_calloc(profile->functions.count + 1, sizeof *holders);
    vector_each (group, &selection->groups) {
        const char *quarter = profile_label(profile, group->owner.labels, TRC_LABEL_QUARTER);
        for (struct tallies each = selection_tallies(selection, group);
             quarter && tallies_next(&each);) {
            uint32_t location = profile->stacks.items[each.stack].location;
            if (each.stack < PROFILE_STACK_FIRST)
                continue;
            struct holder *holder =
                &holders[own[each.stack] != PROFILE_NONE
                             ? own[each.stack]
                             : profile_frames(profile, &profile->locations.items[location])
                                   ->function];
            tally_add(&holder->live, each.tally);
            holder->quarters[(unsigned)(*quarter - '1') % QUARTERS] += each.tally.weight;
        }
    }
    size_t most = profile->functions.count;
    for (size_t i = 0; i < profile->functions.count; i++)
        if (keeps_growing(&holders[i]) && holders[i].live.weight > holders[most].live.weight)
            most = i;
    if (most == profile->functions.count)
        return;
    AUTO_BUFFER struct buffer size = {0};
    text_append_size(&size, holders[most].live.weight);
    print_line(to, STYLE_WARM, "Keeps growing: %s, to %s by the end",
               profile->functions.items[most].label, buffer_text(&size));
}

void overview_print_heap(const struct overview *overview)
{
    const struct rendering *to = overview->to;
    uint32_t allocated = heap_event(to->selection->profile, TRC_HEAP_ALLOCATED);
    if (allocated == PROFILE_NONE || !to->selection->events[allocated].total.samples)
        return;
    AUTO_BUFFER struct buffer text = {0};
    append_amount(&text, to->selection, TRC_HEAP_PEAK, " peak");
    buffer_append_text(&text, ", ");
    append_amount(&text, to->selection, TRC_HEAP_LIVE, " live");
    buffer_append_text(&text, ", ");
    append_amount(&text, to->selection, TRC_HEAP_ALLOCATED, " allocated");
    print_line(to, STYLE_PLAIN, "Heap: %s", buffer_text(&text));
    print_resident(to);
    print_growth(to);
}
