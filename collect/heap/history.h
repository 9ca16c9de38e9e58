/* The heap and the resident size over a run, in a bounded number of steps. */
#pragma once

#include "collect/output/trace_output.h"
#include "formats/trc/heap.h"

/* Times are nanoseconds on the run's clock. */
struct heap_history {
    uint64_t start, step;
    struct history_line {
        uint64_t most[HEAP_HISTORY_STEPS], last;
        size_t count;
    } heap, resident;
};

void heap_history_start(struct heap_history *history, uint64_t time);
/* The line has this value from `time` on. */
void heap_history_set(struct heap_history *history, struct history_line *line, uint64_t time,
                      uint64_t bytes);
void heap_history_state(struct heap_history *history, uint64_t time, struct trace_output *output);
