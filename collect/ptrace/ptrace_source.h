/* Sampling with ptrace, for kernels that lack perf events or forbid them. docs/ptrace.md has more.
 */
#pragma once

#include "collect/session/session.h"

/* Records the session's command or -p processes, and has let go of them when it returns. */
struct error *ptrace_source_run(struct session *session) MUST_CHECK;
