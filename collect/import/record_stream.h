/* The records of a perf.data file, one at a time and in its order, with compression undone. */
#pragma once

#include "collect/import/perf_header.h"

/* The records that the perf tool adds to the kernel's. */
enum tool_record {
    TOOL_RECORD_FIRST = 64,
    TOOL_RECORD_ATTRIBUTES = 64,
    TOOL_RECORD_EVENT_TYPE = 65,
    TOOL_RECORD_TRACING_DATA = 66,
    TOOL_RECORD_BUILD_ID = 67,
    TOOL_RECORD_FINISHED_ROUND = 68,
    TOOL_RECORD_AUXTRACE = 71,
    TOOL_RECORD_STAT = 76,
    TOOL_RECORD_EVENT_UPDATE = 78,
    TOOL_RECORD_FEATURE = 80,
    TOOL_RECORD_COMPRESSED = 81,
    TOOL_RECORD_COMPRESSED_2 = 83,
};

struct raw_record {
    uint32_t type;
    struct bytes bytes; /* from its header on, until the next record; empty at the end */
};

/* Borrows the input. */
struct record_stream *record_stream_new(const struct perf_input *input, bool big_endian) NEVER_NULL;
void record_stream_free(struct record_stream *stream);
DEFINE_AUTO(record_stream, record_stream_free)

/* An error is damage or a cut, with its offset. Nothing can be read after it. */
struct error *record_stream_next(struct record_stream *stream, struct raw_record *record)
    MUST_CHECK;
