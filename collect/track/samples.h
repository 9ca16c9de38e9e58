/* From a sample record to a thread and a stack of frames in the trace. */
#pragma once

#include "collect/track/stack.h"

struct error *tracker_add_sample(struct tracker *tracker, const struct record *record) MUST_CHECK;

/* Its two halves, around the building of the stack. */
struct process *tracker_prepare_sample(struct tracker *tracker, uint32_t pid) NEVER_NULL;
struct error *tracker_write_sample(const struct sample_stack *stack, const struct record *record,
                                   uint32_t tid) MUST_CHECK;
/* The last step of that, which needs no process. */
struct error *tracker_output_sample(struct tracker *tracker, const struct record *record,
                                    const struct trc_keyed_thread *thread,
                                    const struct trc_frame *frames, size_t count, enum trc_cut cut)
    MUST_CHECK;
