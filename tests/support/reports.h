/* Runs tprof's reports inside a test, from a command line. Link with the postproc library. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/*
 * `words` is tprof's arguments, separated by spaces; any --base is the trace itself. The report is
 * appended to `out`.
 */
struct error *reports_run(const char *words, struct bytes trace, struct bytes snapshot,
                          struct buffer *out) MUST_CHECK;
