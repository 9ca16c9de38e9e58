#include "collect/heap/history.h"

#include <inttypes.h>

#define MILLISECOND 1000000
#define FIRST_STEP (UINT64_C(10) * MILLISECOND)

void heap_history_start(struct heap_history *history, uint64_t time)
{
    *history = (struct heap_history){time, FIRST_STEP, .heap.last = history->heap.last,
                                     .resident.last = history->resident.last};
}

static void halve(struct history_line *line)
{
    for (size_t i = 0; i < line->count; i++)
        line->most[i / 2] = i % 2 ? MAX_OF(line->most[i / 2], line->most[i]) : line->most[i];
    line->count = (line->count + 1) / 2;
}

void heap_history_set(struct heap_history *history, struct history_line *line, uint64_t time,
                      uint64_t bytes)
{
    uint64_t elapsed = time - MIN_OF(time, history->start);
    for (; elapsed / history->step >= HEAP_HISTORY_STEPS; history->step *= 2) {
        halve(&history->heap);
        halve(&history->resident);
    }
    while (line->count <= elapsed / history->step)
        line->most[line->count++] = line->last;
    line->most[line->count - 1] = MAX_OF(line->most[line->count - 1], bytes);
    line->last = bytes;
}

void heap_history_state(struct heap_history *history, uint64_t time, struct trace_output *output)
{
    AUTO_BUFFER struct buffer text = {0};
    heap_history_set(history, &history->heap, time, history->heap.last);
    heap_history_set(history, &history->resident, time, history->resident.last);
    buffer_printf(&text, "%" PRIu64, history->step / MILLISECOND);
    for (size_t i = 0; i < MIN_OF(history->heap.count, history->resident.count); i++)
        buffer_printf(&text, " %" PRIu64 " %" PRIu64, history->heap.most[i] >> 10,
                      history->resident.most[i] >> 10);
    trace_output_fact(output, TRC_FACT_OF_RUN, 0, FACT_HEAP_HISTORY, "%s", buffer_text(&text));
}
