/* From a sample record to a thread and a stack of frames in the trace. */
#pragma once

#include "collect/track/tracker_state.h"

struct error *tracker_add_sample(struct tracker *tracker, const struct record *record) MUST_CHECK;
