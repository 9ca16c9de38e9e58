/* A stack that is unwound now and written later, any number of times, as that of a long wait is. */
#pragma once

#include "collect/track/record.h"
#include "formats/trc/cut.h"
#include "formats/trc/writer.h"

struct tracker;

struct held_stack {
    unsigned references;
    enum trc_cut cut;
    size_t count;
    struct trc_frame frames[]; /* it holds their mappings */
};

/* Unwinds a sample in the address space that its process has now. */
struct held_stack *tracker_hold_stack(struct tracker *tracker, const struct record *sample)
    NEVER_NULL;
struct held_stack *held_stack_share(struct held_stack *stack);
/* Keeps at most `count` frames. Nobody else may hold it yet. */
void held_stack_cut(struct held_stack *stack, size_t count, enum trc_cut why);
/* Likewise, drops the innermost `count`. */
void held_stack_drop(struct held_stack *stack, size_t count);
/* Accepts NULL. */
void held_stack_release(struct held_stack *stack);

/* A sampled thread as the trace has it, which outlasts its process. */
struct held_thread;
/* `*last` holds the previous result, which is shared where it is the same; it starts as NULL. */
struct held_thread *tracker_hold_thread(struct tracker *tracker, uint32_t pid, uint32_t tid,
                                        struct held_thread **last) NEVER_NULL;
/* Accepts NULL. */
void held_thread_release(struct held_thread *thread);
/* Writes a sample of what tracker_add_held() has been given before. */
struct error *tracker_add_past(struct tracker *tracker, const struct record *sample,
                               const struct held_thread *thread, const struct held_stack *stack)
    MUST_CHECK;

/*
 * Writes `sample` with this stack in place of its own. With none, it gets one frame at its `ip`, in
 * no mapping.
 */
struct error *tracker_add_held(struct tracker *tracker, const struct record *sample,
                               const struct held_stack *stack) MUST_CHECK;

/* The file whose data may hold `address`, and the address at link time; or NULL. */
const struct module_info *tracker_find_variable(struct tracker *tracker, uint32_t pid,
                                                uint64_t *address);
