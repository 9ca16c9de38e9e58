/* What a trace says about the machine, the command and the MPI job. */
#pragma once

#include "collect/options/options.h"
#include "collect/output/trace_output.h"
#include "collect/track/mpi_job.h"

/* A run that starts now, on CLOCK_MONOTONIC, with no events yet. Its text is held by `arena`. */
struct trc_run run_facts_describe(const struct options *options, const struct mpi_job *job,
                                  struct arena *arena);

/*
 * States the command line that would record the same again, for the advice of reports. It takes
 * tprof's variables out of the environment, so call it before forking the command.
 */
void run_facts_state_invocation(const struct options *options, struct trace_output *output);

/* A copy in `arena`, with the events that the session adds to its source's. */
struct trc_run run_facts_with_own_events(const struct options *options, const struct trc_run *run,
                                         struct arena *arena);

void run_facts_state_tags(const struct options *options, struct trace_output *output);
/* The run that follows `run` from now on, which is `time` on its clock. */
struct trc_run run_facts_continue(const struct trc_run *run, uint64_t time);
