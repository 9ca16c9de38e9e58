#include "postproc/views/call_tree.h"

#include "postproc/profile/slots.h"
#include "postproc/profile/tallies.h"

/* For each stack, whether a selected sample has it or passes through it. */
static bool *find_reached(const struct profile *profile)
{
    bool *reached = must_calloc(profile->stacks.count, sizeof *reached);
    vector_each (group, &profile->groups)
        for (struct tallies each = tallies_of(profile, group); tallies_next(&each);)
            reached[each.stack] = true;
    for (size_t i = profile->stacks.count; i-- > PROFILE_STACK_FIRST;)
        reached[profile->stacks.items[i].parent] |= reached[i];
    return reached;
}

static uint32_t *place_stacks(const struct profile *profile, bool from_chosen, stack_vector *nodes)
{
    AUTO_FREE bool *reached = find_reached(profile);
    uint32_t *node_of = must_calloc(profile->stacks.count, sizeof *node_of);
    CLEANUP(stack_index_free) struct stack_index index = {0};
    node_of[PROFILE_STACK_CUT] = from_chosen ? PROFILE_STACK_ROOT : PROFILE_STACK_CUT;
    for (size_t i = PROFILE_STACK_FIRST; i < profile->stacks.count; i++) {
        if (!reached[i])
            continue;
        struct profile_stack stack = profile->stacks.items[i];
        const struct profile_location *location = &profile->locations.items[stack.location];
        uint32_t node = node_of[stack.parent];
        for (uint32_t frame = location->frame_count; frame--;) {
            uint32_t function = profile_frames(profile, location)[frame].function;
            if (!from_chosen || node != PROFILE_STACK_ROOT ||
                profile->functions.items[function].chosen)
                node = intern_stack(&index, nodes, node, function);
        }
        node_of[i] = node;
    }
    return node_of;
}

struct call_tree call_tree_of(const struct profile *profile, bool from_chosen)
{
    struct call_tree tree = {0};
    size_t events = profile->events.count;
    intern_stack_roots(&tree.nodes);
    AUTO_FREE uint32_t *node_of = place_stacks(profile, from_chosen, &tree.nodes);
    vector_resize(&tree.self, tree.nodes.count * events);
    vector_each (group, &profile->groups)
        for (struct tallies each = tallies_of(profile, group); tallies_next(&each);)
            tally_add(&tree.self.items[node_of[each.stack] * events + group->event], each.tally);
    return tree;
}

void call_tree_free(struct call_tree *tree)
{
    vector_free(&tree->nodes);
    vector_free(&tree->self);
}
