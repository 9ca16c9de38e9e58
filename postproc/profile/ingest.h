/*
 * Reads traces into a profile, one after another. What it leaves is raw: events are still numbered
 * as in each run, a run may be there twice, and only --time has been applied.
 */
#pragma once

#include "postproc/profile/inputs.h"
#include "postproc/profile/translate.h"

/* Everything given is borrowed. Use each ingest, and its profile, from one thread. */
struct ingest *ingest_new(struct profile *profile, struct shared_syms *syms,
                          const struct profile_request *request, const struct filters *filters);
void ingest_free(struct ingest *ingest);
DEFINE_AUTO(ingest, ingest_free)

/* What was read before an error stays in the profile. */
struct error *ingest_trace(struct ingest *ingest, const struct input_trace *trace) MUST_CHECK;
