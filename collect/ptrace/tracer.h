/* Takes hold of threads, and answers each of their stops so that they behave as if untraced. */
#pragma once

#include "collect/ptrace/sampler.h"

/* Seizes every thread of a process, without stopping any. What they start is seized too. */
struct error *tracer_attach(struct sampler *sampler, pid_t pid) MUST_CHECK;
/* Handles the stops and exits that are waiting. No thread is left stopped, even on an error. */
struct error *tracer_handle_stops(struct sampler *sampler) MUST_CHECK;
/* Sees every stop that was asked for, and every repair, to its end. Call it before letting go. */
struct error *tracer_wind_down(struct sampler *sampler) MUST_CHECK;
