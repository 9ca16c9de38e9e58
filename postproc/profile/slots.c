#include "postproc/profile/slots.h"

#define FIRST_CAPACITY 256

void slots_free(struct slots *slots)
{
    free(slots->slots);
    *slots = (struct slots){0};
}

void slots_grow(struct slots *slots)
{
    struct slots grown = {.count = slots->count,
                          .capacity = slots->capacity ? 2 * slots->capacity : FIRST_CAPACITY};
    grown.slots = must_calloc(grown.capacity, sizeof *grown.slots);
    for (size_t i = 0; i < slots->capacity; i++) {
        if (!slots->slots[i].value)
            continue;
        size_t at = slots_home(&grown, slots->slots[i]);
        while (grown.slots[at].value)
            at = (at + 1) & (grown.capacity - 1);
        grown.slots[at] = slots->slots[i];
    }
    free(slots->slots);
    *slots = grown;
}

void stack_index_free(struct stack_index *index)
{
    vector_free(&index->outermost);
    slots_free(&index->branches);
}

void intern_stack_roots(stack_vector *stacks)
{
    for (int i = 0; i < PROFILE_STACK_FIRST; i++)
        vector_push(stacks, (struct profile_stack){PROFILE_NONE, PROFILE_NONE});
}
