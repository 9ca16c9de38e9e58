/* Which of tprof's options do not go together. */
#pragma once

#include "postproc/options.h"

/* `recording_option` is one that was given and means something only when recording; or NULL. */
struct error *options_check(struct options *options, const char *recording_option) MUST_CHECK;
