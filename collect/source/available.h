/* What this machine can sample, for --list-events and for suggestions when an event fails. */
#pragma once

#include <stdio.h>

#include "collect/source/perf_features.h"

/* One event a line: its name, then its kind. Each has been tried on this kernel. */
void events_list(const struct perf_system *system, FILE *out);

/* Why the kernel answered `errnum` to a known event, and what it would accept. */
struct error *events_explain_refusal(const struct perf_system *system, const struct perf_plan *plan,
                                     const struct event *event, int errnum) MUST_CHECK NEVER_NULL;
