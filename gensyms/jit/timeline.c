#include "gensyms/jit/timeline.h"

#include <search.h>

/* Stays in the tree are disjoint, so "equal" can mean that they overlap. */
static int compare_places(const void *a, const void *b)
{
    const struct jit_stay *left = a, *right = b;
    return (left->start >= right->end) - (left->end <= right->start);
}

static void leave_alone(void *stay)
{
    (void)stay;
}

void jit_timeline_free(struct jit_timeline *timeline)
{
    tdestroy(timeline->present, leave_alone);
    vector_free(&timeline->stays);
    arena_free(&timeline->arena);
}

static struct jit_stay *new_stay(struct jit_timeline *timeline, struct jit_stay stay)
{
    struct jit_stay *kept = arena_copy(&timeline->arena, &stay, sizeof stay);
    vector_push(&timeline->stays, kept);
    return kept;
}

/* Returns the stay itself once it is in the tree, or else one that is in its way. */
static struct jit_stay *try_insert(struct jit_timeline *timeline, struct jit_stay *stay)
{
    struct jit_stay **found = tsearch(stay, &timeline->present, compare_places);
    if (!found)
        abort();
    return *found;
}

static void keep_remnant(struct jit_timeline *timeline, const struct jit_stay *old, uint64_t start,
                         uint64_t end)
{
    struct jit_stay remnant = {start,
                               end,
                               {old->when.until},
                               old->code,
                               JIT_STAY_REMNANT,
                               .name = old->name,
                               .step = old->step};
    if (start < end)
        try_insert(timeline, new_stay(timeline, remnant));
}

void jit_timeline_place(struct jit_timeline *timeline, uint64_t start, uint64_t end, uint64_t time,
                        uint32_t code, enum jit_stay_kind kind)
{
    struct jit_stay *stay = new_stay(timeline, (struct jit_stay){start, end, {time}, code, kind});
    for (struct jit_stay *old; (old = try_insert(timeline, stay)) != stay;) {
        jit_timeline_end(timeline, old, time);
        stay->replaced = true;
        keep_remnant(timeline, old, old->start, start);
        keep_remnant(timeline, old, end, old->end);
    }
}

bool jit_timeline_place_within(struct jit_timeline *timeline, struct jit_stay placed,
                               const struct jit_window *window)
{
    placed.step = window->step;
    struct jit_stay *stay = new_stay(timeline, placed);
    bool renames = window->contested;
    for (struct jit_stay *old; (old = try_insert(timeline, stay)) != stay;) {
        /* Two names from one window: the first cannot be trusted with the time before it. */
        bool brief = old->step == window->step;
        uint64_t from = old->when.from;
        jit_timeline_end(timeline, old, brief ? from : MAX_OF(from, window->after));
        renames |= old->name != stay->name;
        stay->when.from = MAX_OF(stay->when.from, old->when.until);
        keep_remnant(timeline, old, old->start, stay->start);
        keep_remnant(timeline, old, stay->end, old->end);
    }
    stay->replaced = renames && window->guessed;
    if (renames)
        stay->when.from = MAX_OF(stay->when.from, window->guessed ? window->after : window->before);
    if (window->may_be_foreign && (renames || window->needs_certainty))
        stay->when.from = JIT_NEVER;
    return renames && !window->guessed;
}

struct jit_stay *jit_timeline_at(struct jit_timeline *timeline, uint64_t address)
{
    struct jit_stay key = {address, address + 1};
    struct jit_stay **found =
        address < UINT64_MAX ? tfind(&key, &timeline->present, compare_places) : NULL;
    return found ? *found : NULL;
}

void jit_timeline_end(struct jit_timeline *timeline, struct jit_stay *stay, uint64_t time)
{
    tdelete(stay, &timeline->present, compare_places);
    stay->fleeting = time == stay->when.from;
    stay->when.until = time;
}
