/* Recording through perf_event_open: a command, running processes or the whole machine. */
#pragma once

#include "collect/events/perf_system.h"
#include "collect/session/session.h"

/*
 * Runs the session's recording to its end. *refused is set when perf events are absent or not
 * permitted, and then the session is untouched and another source may take it.
 */
struct error *perf_source_run(struct session *session, const struct perf_system *system,
                              bool *refused) MUST_CHECK;
