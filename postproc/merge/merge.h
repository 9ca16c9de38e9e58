/* --format trc: any number of traces as one, without the times that nothing needs. */
#pragma once

#include <stdio.h>

#include "postproc/render/settings.h"
#include "postproc/select/selection.h"

/* Load the profile with TIMES_GENERATED, `by_cpu`, `pages` and `files`. */
struct error *merge_write(const struct selection *selection, const struct view_settings *settings,
                          FILE *out) MUST_CHECK;
