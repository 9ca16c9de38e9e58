/* The constants and records of docs/trc-format.md that the writer and the reader share. */
#pragma once

#include "formats/container/layout.h"
#include "formats/trc/trc.h"

enum trc_chunk_type {
    TRC_CHUNK_SEGMENT = CHUNK_TYPE('S', 'E', 'G', 'M'),
    TRC_CHUNK_SEGMENT_WITH_KINDS = CHUNK_TYPE('S', 'E', 'G', '2'),
    TRC_CHUNK_DATA = CHUNK_TYPE('D', 'A', 'T', 'A'),
    TRC_CHUNK_END = CHUNK_TYPE('E', 'N', 'D', ' '),
    TRC_CHUNK_PAGE = CHUNK_TYPE('P', 'A', 'G', 'E'),
    TRC_CHUNK_FILE = CHUNK_TYPE('F', 'I', 'L', 'E'),
    TRC_CHUNK_FACTS = CHUNK_TYPE('f', 'a', 'c', 't'),
};

enum trc_section {
    TRC_SECTION_MODULES = 1,
    TRC_SECTION_MAPPINGS,
    TRC_SECTION_PROCESSES,
    TRC_SECTION_THREADS,
    TRC_SECTION_LOCATIONS,
    TRC_SECTION_STACKS,
    TRC_SECTION_SAMPLES,
    TRC_SECTION_LOSSES,
    TRC_SECTION_NOTES,
    TRC_SECTION_LABEL_SETS,
    TRC_SECTION_LABELS,
    TRC_SECTION_LIMIT,
};

enum trc_sample_column {
    TRC_COLUMN_STACK,
    TRC_COLUMN_TIME,
    TRC_COLUMN_THREAD,
    TRC_COLUMN_CPU,
    TRC_COLUMN_EVENT,
    TRC_COLUMN_EXTRA,
    TRC_COLUMN_WEIGHT,
    TRC_SAMPLE_COLUMNS,
};

/* How a new stack gives its location. */
enum {
    TRC_FRAME_NEW,
    TRC_FRAME_KNOWN,
    TRC_FRAME_FIRST_CALLEE,
};

enum {
    TRC_RUN_TAG_SIZE = 4,
    TRC_LIST_MAX = 1 << 22,
};

/* A SEGM chunk's fields between the run id and the run's facts. */
struct trc_segment_head {
    uint64_t number, samples_before, inherited_stacks;
    uint8_t inherited_run[TRC_RUN_TAG_SIZE];
};

/* The flags that a file holds for the event. */
uint32_t trc_event_stored_flags(const struct trc_event *event);
/* Whether flags cannot describe the run's events, so that its segments are SEG2 chunks. */
bool trc_run_needs_kinds(const struct trc_run *run);

void trc_segment_encode(const struct trc_segment_head *head, const struct trc_run *run,
                        struct buffer *out);
/* The run's strings point into the cursor's bytes, and its events into `events`. */
void trc_segment_decode(struct cursor *in, bool with_kinds, struct trc_segment_head *head,
                        struct trc_run *run, struct trc_event events[TRC_EVENTS_MAX]);

void trc_process_encode(const struct trc_process *process, struct buffer *out);
void trc_process_decode(struct cursor *in, struct arena *arena, struct trc_process *process);

void trc_fact_encode(const struct trc_fact *fact, struct buffer *out);
/* Its strings point into the cursor's bytes. */
struct trc_fact trc_fact_decode(struct cursor *in);

/* Equal sets give equal bytes, whatever the order of their labels. */
void trc_labels_encode(struct trc_labels labels, struct buffer *out);
struct trc_labels trc_labels_decode(struct cursor *in, struct arena *arena);
