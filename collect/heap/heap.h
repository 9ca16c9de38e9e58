/*
 * --heap: turns what the preloaded library sends into samples. `allocated` is written as it comes,
 * and a process's `peak` and `live` after its end. Times are nanoseconds on the run's clock.
 *
 * Each part calls only later ones: heap, history, blocks, inbox, library.
 */
#pragma once

#include "collect/options/options.h"
#include "collect/track/tracker.h"

struct heap;

/* Before the command is forked. Free it whether or not this succeeds. */
struct error *heap_new(const struct options *options, struct python_names *python,
                       struct heap **made) MUST_CHECK;
/* Before the tracker. Accepts NULL. */
void heap_free(struct heap *heap);
/* NAME=VALUE, for the command's environment; NULL-terminated. */
char *const *heap_variables(const struct heap *heap);

void heap_begin(struct heap *heap, const struct trc_run *run, struct tracker *tracker,
                struct trace_output *output);
/* Hands over what came before `time`. */
struct error *heap_advance(struct heap *heap, uint64_t time) MUST_CHECK;
/* After the tracker has had the record. */
void heap_see(struct heap *heap, const struct record *record);
/* Lowers `timeout_ns` to when it should be called again. */
struct error *heap_tend(struct heap *heap, bool is_paused, uint64_t *timeout_ns) MUST_CHECK;
/* Writes `peak` and `live` of every process. With --rotate, the next run starts at `time`. */
struct error *heap_finish(struct heap *heap, uint64_t time, bool is_last) MUST_CHECK;
