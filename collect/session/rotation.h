/*
 * --rotate. An interval's counts are closed when it is due, and its trace once the records from
 * before that moment have all come, so each trace has exactly the samples of its own span.
 */
#pragma once

#include "collect/session/session.h"

struct rotation {
    uint64_t due;      /* on CLOCK_MONOTONIC; 0 without --rotate */
    uint64_t close_by; /* likewise; 0 unless an interval's counts are closed and its trace is not */
    struct trc_end end, counted; /* of that interval, and of all until then */
    struct trc_run next;
    int keeper; /* or -1 */
    session_end_reader *read_end;
    void *source;
};

/* Call often. Lowers *timeout to what is due next. */
struct error *rotation_tend(struct session *session, uint64_t *timeout) MUST_CHECK;
/* No record from before `time` is still to come. */
struct error *rotation_advance(struct session *session, uint64_t time) MUST_CHECK;
/* Takes the earlier intervals out of a source's running totals. */
void rotation_subtract(const struct rotation *rotation, struct trc_end *end);
/* The trace is complete. */
void rotation_hand_over(struct session *session);
