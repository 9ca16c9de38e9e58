/* --lookup: from addresses to functions, instructions, lines and inline chains. */
#pragma once

#include "postproc/options.h"

/* One answer for each address, in order. An address that nothing names is no error. */
struct error *lookup_run(const struct options *options, FILE *out) MUST_CHECK;
