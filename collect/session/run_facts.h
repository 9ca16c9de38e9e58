/* What a trace says about the machine, the command and the MPI job. */
#pragma once

#include "collect/options/options.h"
#include "collect/track/mpi_job.h"

/* A run that starts now, on CLOCK_MONOTONIC, with no events yet. Its text is held by `arena`. */
struct trc_run run_facts_describe(const struct options *options, const struct mpi_job *job,
                                  struct arena *arena);
