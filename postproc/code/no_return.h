/*
 * Calls that do not come back. A compiler puts unrelated code right after one, and an edge to it
 * would make loops that are not there.
 */
#pragma once

#include "postproc/code/routine.h"

/* Whether a symbol of a C, C++, Rust, Go or Fortran runtime, or of the kernel, never returns. */
bool no_return_by_name(const char *symbol);
/* Turns those calls into FLOW_STOP, going by the callee's name, its code, and where it is called.
 */
void no_return_mark_calls(struct routine *routine, const struct code_source *source);
