/* A report from end to end: record if asked, read, join, make the view or the export, and print. */
#pragma once

#include "postproc/load/request.h"
#include "postproc/options.h"

/* *gate_tripped tells whether --fail-above found a regression. */
struct error *report_run(const struct options *options, bool *gate_tripped) MUST_CHECK;
/* --lookup. The warnings go to standard error. */
struct error *report_lookup(const struct options *options, FILE *out) MUST_CHECK;

/*
 * Runs gensyms for -S, --sysroot and --jit, and then loads the request's inputs with what it found.
 * A request for `modules_only` may have no trace.
 */
struct error *report_load(struct profile_request request, const struct options *options,
                          struct warnings *warnings, struct profile **profile) MUST_CHECK;
