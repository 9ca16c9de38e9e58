/* What MPI launchers and batch systems tell a process through its environment. */
#pragma once

#include "formats/trc/trc.h"

/* The strings point into the environment. */
struct mpi_job {
    int32_t rank;           /* or TRC_NO_RANK */
    const char *rank_entry; /* "NAME=VALUE" that gave the rank, or NULL */
    uint32_t size;          /* or 0 */
    uint32_t local_size;    /* ranks on this host, or 0 */
    const char *name;       /* or NULL */
};

struct mpi_job mpi_job_from(char *const *environment);
/* The rank of a running process, unless it merely inherited `own_entry`, which may be NULL. */
int32_t mpi_job_rank_of(uint32_t pid, const char *own_entry);
