/* The events, labels and facts of --heap. docs/trc-format.md describes them. */
#pragma once

#define TRC_HEAP_ALLOCATED "allocated"
#define TRC_HEAP_PEAK "peak"
#define TRC_HEAP_LIVE "live"

/* The block's size, to within 2%. */
#define TRC_LABEL_BYTES "bytes"
/* Of `live`: the quarter of the process's recorded life in which it was allocated, from 1. */
#define TRC_LABEL_QUARTER "quarter"

/* Milliseconds for each step, and then the most KiB of heap and of resident memory in each. */
#define FACT_HEAP_HISTORY "heap.history"
#define HEAP_HISTORY_STEPS 256

/* How the base name of the preloaded library starts. */
#define HEAP_LIBRARY_NAME "libtprof-heap-"
