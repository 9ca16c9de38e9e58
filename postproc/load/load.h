/* Makes a profile: snapshots first, then the traces on all cores, then the steps that join them. */
#pragma once

#include "postproc/load/request.h"

/* With several traces, one that cannot be read is a warning. */
struct error *profile_load(const struct profile_request *request, struct warnings *warnings,
                           struct profile **loaded) MUST_CHECK;
