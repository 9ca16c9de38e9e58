/*
 * Adds digests to a profile, one after another in the order of the traces. What it leaves is raw:
 * events are still numbered as in each run, and a run may be there twice.
 */
#pragma once

#include "postproc/load/digest.h"
#include "postproc/load/inputs.h"
#include "postproc/load/translate.h"

/* Everything given is borrowed. */
struct ingest *ingest_new(struct interner *interner, struct shared_syms *syms,
                          const struct profile_request *request);
void ingest_free(struct ingest *ingest);
DEFINE_AUTO(ingest, ingest_free)

void ingest_digest(struct ingest *ingest, const struct digest *digest,
                   const struct input_trace *trace);
void ingest_page(struct ingest *ingest, const struct trc_page *page);
void ingest_end(struct ingest *ingest, const struct trc_end *end);
/* Call it at the end of each trace. */
void ingest_close_run(struct ingest *ingest);
