/* What the tracker does between records: saving what may vanish, and forgetting what has ended. */
#pragma once

#include "common/base/error.h"

struct process;
struct tracker;

/* Call after each batch of records: it saves JIT maps and files that are about to vanish. */
struct error *tracker_tend(struct tracker *tracker) MUST_CHECK;
/* Whether samples should be handed over within milliseconds, while their code is still there. */
bool tracker_wants_haste(const struct tracker *tracker);
/* Saves what is left to save. */
struct error *tracker_finish(struct tracker *tracker) MUST_CHECK;

/* Saves what the process leaves behind, and frees it. */
struct error *tracker_bury(struct tracker *tracker, struct process *process) MUST_CHECK;
/* Buries what has ended, when enough time has passed or enough has ended. */
struct error *tracker_bury_ended(struct tracker *tracker) MUST_CHECK;
/* After tracker_finish(): the run and the trace are new, so what samples need is saved again. */
void tracker_start_again(struct tracker *tracker);
