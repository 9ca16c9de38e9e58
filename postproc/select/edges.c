#include "postproc/select/edges.h"

void edges_free(struct edges *edges)
{
    map_free(&edges->index);
    vector_free(&edges->list);
}

static uint32_t innermost_function(const struct profile *profile, uint32_t stack)
{
    if (stack < PROFILE_STACK_FIRST)
        return stack == PROFILE_STACK_CUT ? EDGE_FROM_CUT : EDGE_FROM_ENTRY;
    uint32_t location = profile->stacks.items[stack].location;
    return profile_frames(profile, &profile->locations.items[location])->function;
}

static void rows_of(void *context, const struct profile *profile, uint32_t index, u32_vector *rows)
{
    struct edges *edges = context;
    struct profile_stack stack = profile->stacks.items[index];
    const struct profile_location *location = &profile->locations.items[stack.location];
    const struct profile_frame *frames = profile_frames(profile, location);
    for (uint32_t i = 0; i < location->frame_count; i++) {
        struct edge edge = {i + 1 < location->frame_count
                                ? frames[i + 1].function
                                : innermost_function(profile, stack.parent),
                            frames[i].function};
        if (edges->renumber) {
            edge.caller = edge_has_caller(edge) ? edges->renumber[edge.caller] : edge.caller;
            edge.callee = edges->renumber[edge.callee];
        }
        uint32_t next = (uint32_t)edges->list.count;
        uint32_t row = map_intern(&edges->index, edge.caller, edge.callee, next);
        if (row == next)
            vector_push(&edges->list, edge);
        vector_push(rows, row);
    }
}

struct aggregate *edges_aggregate(const struct selection *selection, struct edges *edges)
{
    return aggregate_new_by_stack(selection, rows_of, edges);
}
