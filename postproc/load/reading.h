/*
 * Reads traces on all cores. Each thread digests a trace, or a few segments of a large one, and the
 * threads take turns at the profile, so its numbering does not depend on how many there are.
 */
#pragma once

#include "postproc/load/inputs.h"
#include "postproc/load/request.h"
#include "postproc/profile/intern.h"

/* What was read of a trace before an error stays in the profile. */
struct error *read_traces(struct interner *interner, const struct inputs *inputs,
                          const struct profile_request *request, struct warnings *warnings)
    MUST_CHECK;
