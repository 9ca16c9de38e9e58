/* A report from end to end: record if asked, read, join, make the view or the export, and print. */
#pragma once

#include "postproc/profile/profile.h"

/* *gate_tripped tells whether --fail-above found a regression. */
struct error *report_run(const struct options *options, bool *gate_tripped) MUST_CHECK;

/*
 * Runs gensyms for -S, --sysroot and --jit, and then loads the request's inputs with what it found.
 * A request for `modules_only` may have no trace.
 */
struct error *report_load(struct profile_request request, const struct options *options,
                          struct profile **profile) MUST_CHECK;
/* On standard error. */
void report_print_warnings(struct profile *profile);
