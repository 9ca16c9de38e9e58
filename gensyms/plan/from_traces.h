/* The modules of traces, with their sampled locations and attachments. */
#pragma once

#include "gensyms/plan/plan.h"

/*
 * Each source is a trace, a folder of traces, or "-". Damage is a warning, and so is an unreadable
 * trace in a folder as long as another can be read.
 */
struct error *plan_from_traces(struct plan *plan, const string_vector *sources) MUST_CHECK;
