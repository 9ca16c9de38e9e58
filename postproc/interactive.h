/* The command line's way into the terminal browser. */
#pragma once

#include "postproc/options.h"

struct error *interactive_run(const struct options *options) MUST_CHECK;
