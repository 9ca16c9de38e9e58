#include "postproc/select/call_tree.h"

#include "postproc/profile/tallies.h"

/* From this share of the stacks on, a pass over all is quicker than a list. */
#define MANY_STACKS 16

void call_tree_free(struct call_tree *tree)
{
    vector_free(&tree->nodes);
    vector_free(&tree->before);
}

struct stack_sums stack_sums_for(const struct profile *profile)
{
    size_t count = profile->stacks.count;
    return (struct stack_sums){profile,
                               must_calloc(count * profile->events.count, sizeof(struct tally)),
                               must_calloc(count, sizeof(uint32_t))};
}

void stack_sums_free(struct stack_sums *sums)
{
    free(TAKE(sums->own));
    free(TAKE(sums->sizes));
    vector_free(&sums->listed);
}

/* Until the tree is made, `sizes` marks the stacks that are listed. */
static void list_with_callers(struct stack_sums *sums, uint32_t stack)
{
    for (; stack != PROFILE_STACK_ROOT && !sums->sizes[stack];
         stack = profile_parent(sums->profile, stack)) {
        sums->sizes[stack] = 1;
        vector_push(&sums->listed, stack);
    }
    sums->many = sums->listed.count > sums->profile->stacks.count / MANY_STACKS;
}

void stack_sums_add(struct stack_sums *sums, const struct profile_group *group)
{
    size_t events = sums->profile->events.count, stacks = sums->profile->stacks.count;
    struct tally *own = sums->own + group->owner.event;
    for (struct tallies each = tallies_of(group, NULL); tallies_next(&each);) {
        __builtin_prefetch(&own[tallies_ahead(&each, stacks) * events]);
        tally_add(&own[each.stack * events], each.tally);
        if (!sums->many)
            list_with_callers(sums, each.stack);
    }
}

/* The stacks to look at, parents first. */
static inline uint32_t nth_stack(const struct stack_sums *sums, size_t n)
{
    return sums->many ? (uint32_t)n + 1 : sums->listed.items[n];
}

/* Sets `sizes` to the number of nodes at and under each stack, but for the root itself. */
static void measure(const struct stack_sums sums, size_t count, const bool *chosen)
{
    size_t events = sums.profile->events.count;
    while (count--) {
        uint32_t stack = nth_stack(&sums, count);
        struct tally *own = sums.own + stack * events;
        if (chosen && !chosen[stack])
            memset(own, 0, events * sizeof *own);
        uint64_t reached = sums.sizes[stack];
        for (size_t event = 0; event < events; event++)
            reached |= own[event].samples;
        sums.sizes[stack] += reached != 0;
        sums.sizes[profile_parent(sums.profile, stack)] += sums.sizes[stack];
    }
}

/* Once a stack has its node, `sizes` holds the place of its next child. */
static void place(const struct stack_sums sums, size_t count, struct call_tree tree)
{
    sums.sizes[PROFILE_STACK_ROOT] = 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t ahead = nth_stack(&sums, MIN_OF(i + PREFETCH_DISTANCE, count - 1));
        size_t soon = sums.sizes[profile_parent(sums.profile, ahead)];
        __builtin_prefetch(&tree.nodes.items[soon], 1);
        __builtin_prefetch(&tree.before.items[(soon + 1) * tree.events], 1);
        uint32_t stack = nth_stack(&sums, i), size = sums.sizes[stack];
        if (!size)
            continue;
        uint32_t *next = &sums.sizes[profile_parent(sums.profile, stack)], node = *next;
        *next += size;
        sums.sizes[stack] = node + 1;
        tree.nodes.items[node] =
            (struct call_node){stack, sums.profile->stacks.items[stack].location, node + size};
        for (size_t event = 0; event < tree.events; event++) {
            struct tally *own = &sums.own[stack * tree.events + event];
            tree.before.items[(node + 1) * tree.events + event] = *own;
            *own = (struct tally){0};
        }
    }
}

static void clear_sizes(struct stack_sums *sums)
{
    sums->sizes[PROFILE_STACK_ROOT] = 0;
    vector_each (stack, &sums->listed)
        sums->sizes[*stack] = 0;
}

void stack_sums_to_tree(struct stack_sums *sums, const bool *chosen, struct call_tree *tree)
{
    size_t events = tree->events = sums->profile->events.count;
    size_t count = sums->many ? sums->profile->stacks.count - 1 : sums->listed.count;
    clear_sizes(sums);
    if (!sums->many)
        vector_sort(&sums->listed, compare_u32);
    measure(*sums, count, chosen);

    uint32_t nodes = sums->sizes[PROFILE_STACK_ROOT] + 1;
    tree->nodes.count = tree->before.count = 0;
    vector_reserve(&tree->nodes, nodes);
    vector_reserve(&tree->before, (nodes + 1) * events);
    tree->nodes.count = nodes;
    tree->before.count = (nodes + 1) * events;
    tree->nodes.items[0] = (struct call_node){PROFILE_STACK_ROOT, PROFILE_NONE, nodes};
    memset(tree->before.items, 0, 2 * events * sizeof *tree->before.items);
    place(*sums, count, *tree);
    for (size_t event = 0; event < events; event++) {
        struct tally sum = {0};
        for (size_t i = event; i < tree->before.count; i += events) {
            tally_add(&sum, tree->before.items[i]);
            tree->before.items[i] = sum;
        }
    }

    if (sums->many)
        memset(sums->sizes, 0, (count + 1) * sizeof *sums->sizes);
    clear_sizes(sums);
    sums->listed.count = 0;
    sums->many = false;
}
