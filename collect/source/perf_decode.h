/*
 * Decodes the kernel's perf records, whether from a ring or from a perf.data file of any byte
 * order. Each `bytes` is one whole record, from its header on, and is not trusted.
 */
#pragma once

#include "collect/events/perf_abi.h"
#include "collect/track/record.h"
#include "common/base/vector.h"

/* The parts of an event's attributes that shape its records. */
struct perf_layout {
    uint64_t sample_type, read_format, branch_sample_type, sample_regs_user;
    uint64_t period;       /* for samples that carry none */
    uint64_t clock_offset; /* added to times, which the kernel gives as outside any namespace */
    bool sample_id_all;
    bool marks_exec; /* the kernel flags the COMM records that exec makes */
    bool big_endian;
};

/* Holds the arrays that a decoded sample points to, until the next record. Zeroed is ready. */
struct perf_decoder {
    u64_vector chain;
    uint64_t registers[RECORD_REGISTERS_MAX];
};

void perf_decoder_free(struct perf_decoder *decoder);

struct perf_layout perf_layout_of(const struct perf_attr *attr);

/*
 * The id of the event that wrote a record. All the events of a recording keep it in one place, so
 * any of their layouts will do. False when the record has none.
 */
bool perf_peek_id(const struct perf_layout *layout, struct bytes bytes, uint64_t *id);
/* False when the record has no time. */
bool perf_peek_time(const struct perf_layout *layout, struct bytes bytes, uint64_t *time);

/*
 * Fills `record`, which then points into `bytes` and `decoder`; its `event` is left at 0. Types
 * that the tracker does not need give RECORD_NONE. LOST and LOST_SAMPLES give TRC_LOSS_SAMPLES.
 */
struct error *perf_decode(struct perf_decoder *decoder, const struct perf_layout *layout,
                          struct bytes bytes, struct record *record) MUST_CHECK;
