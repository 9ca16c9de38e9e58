/* A report from end to end: record if asked, read, join, make the view or the export, and print. */
#pragma once

#include "postproc/options.h"

/* *gate_tripped tells whether --fail-above found a regression. */
struct error *report_run(const struct options *options, bool *gate_tripped) MUST_CHECK;
/* --lookup. The warnings go to standard error. */
struct error *report_lookup(const struct options *options, FILE *out) MUST_CHECK;
