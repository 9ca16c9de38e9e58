/* The frames of one sample. Private to this folder. */
#pragma once

#include "collect/track/record.h"
#include "collect/track/tracker_state.h"

struct sample_stack {
    struct tracker *tracker;
    struct process *process;
    struct trc_frame *frames; /* room for TRC_DEPTH_MAX, innermost first */
    size_t count;
    size_t first_user; /* where the kernel's frames end */
    enum trc_cut cut;
};

/* The first three fields are set, and the others are zero. */
void sample_stack_build(struct sample_stack *stack, const struct record_sample *sample);
