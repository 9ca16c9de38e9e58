/* A perf recording's facts and events, as a trace describes them. */
#pragma once

#include "collect/import/recording.h"
#include "collect/session/session.h"

#define NO_COLUMN UINT32_MAX

struct imported_run {
    struct trc_run run;
    struct trc_event events[TRC_EVENTS_MAX];
    u32_vector columns; /* for each of the recording's events, its index in the run, or NO_COLUMN */
};

/* Also warns of all that the events recorded and a trace has no place for. */
struct error *imported_run_describe(struct imported_run *imported, struct session *session,
                                    struct recording *recording, uint64_t first_time) MUST_CHECK;
void imported_run_free(struct imported_run *imported);
