/* --format trc: any number of traces as one, without the times that nothing needs. */
#pragma once

#include <stdio.h>

#include "postproc/profile/profile.h"
#include "postproc/render/settings.h"

/* Load the profile with TIMES_GENERATED, `by_cpu`, `pages` and `files`. */
struct error *merge_write(struct profile *profile, const struct view_settings *settings, FILE *out)
    MUST_CHECK;
